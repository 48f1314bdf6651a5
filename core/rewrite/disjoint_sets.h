#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace flatlens {

/// Numbers from 0 in sets that only ever merge. A set is named by its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t find(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(size_t a, size_t b) {
    const auto [lower, higher] = std::minmax({find(a), find(b)});
    parents_[higher] = lower;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace flatlens

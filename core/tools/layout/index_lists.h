#pragma once

#include <span>
#include <utility>
#include <vector>

namespace flatlens {

/// Many short lists of indices in one block.
class IndexLists {
 public:
  using Entry = std::pair<int, int>;  ///< a list and an item of it

  IndexLists() = default;
  /// Each list has its items in the order of `entries`.
  IndexLists(size_t listCount, std::span<const Entry> entries);

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const int> operator[](int list) const { return {items_.data() + starts_[list], length(list)}; }
  std::span<int> operator[](int list) { return {items_.data() + starts_[list], length(list)}; }
  /// In the lists from `first` to `last`, both included.
  int itemCount(int first, int last) const { return starts_[last + 1] - starts_[first]; }

 private:
  size_t length(int list) const { return starts_[list + 1] - starts_[list]; }

  std::vector<int> starts_{0};
  std::vector<int> items_;
};

}  // namespace flatlens

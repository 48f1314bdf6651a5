#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/model/id.h"

namespace flatlens {

/// One of the two models of a comparison. It indexes `Both`.
enum Side : uint8_t { SideA, SideB };

template <typename T>
using Both = std::array<T, 2>;

inline constexpr Both<Side> bothSides{SideA, SideB};
constexpr Side opposite(Side side) { return side == SideA ? SideB : SideA; }

/// Links ids of A to ids of B, one to one.
template <typename Key>
class Pairing {
 public:
  /// The id on the other side, or "none".
  Key partner(Side side, Key id) const {
    return static_cast<size_t>(id.value) < partners_[side].size() ? partners_[side][id.value] : Key();
  }

  /// Does nothing, and says so, when either has a partner or is "none".
  bool link(Key a, Key b) {
    if (a.value < 0 || b.value < 0 || partner(SideA, a) || partner(SideB, b)) return false;
    store(SideA, a, b);
    store(SideB, b, a);
    return true;
  }

 private:
  void store(Side side, Key id, Key other) {
    if (static_cast<size_t>(id.value) >= partners_[side].size()) partners_[side].resize(id.value + 1);
    partners_[side][id.value] = other;
  }

  Both<std::vector<Key>> partners_;
};

}  // namespace flatlens

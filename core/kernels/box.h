#pragma once

#include <algorithm>

namespace flatlens {

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  float area() const { return (bottom - top) * (right - left); }
};

/// The area that both cover, as a share of the area that either covers.
inline float intersectionOverUnion(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float shared = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.F) *
                       std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.F);
  return shared / (a.area() + b.area() - shared);
}

}  // namespace flatlens

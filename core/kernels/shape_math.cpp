#include "core/kernels/shape_math.h"

#include "core/base/error.h"

namespace flatlens {

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int32_t& size = result[result.size() - shorter.size() + i];
    if (size != shorter[i] && size != 1 && shorter[i] != 1)
      fail("the shapes {} and {} cannot be broadcast together", shapeText(a), shapeText(b));
    if (size == 1) size = shorter[i];
  }
  return result;
}

int resolveAxis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis {} does not exist in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace flatlens

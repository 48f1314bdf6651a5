#include "core/rewrite/array_parts.h"

#include "core/kernels/moving.h"
#include "core/kernels/strided_view.h"

namespace flatlens {

Array transposedArray(const Array& array, const std::vector<int32_t>& axes) {
  Shape shape;
  for (const int32_t axis : axes) shape.push_back(array.shape().at(axis));
  return takeView(array, StridedView(array.shape()).permuted({axes.begin(), axes.end()}), shape);
}

Array takenAlong(const Array& array, size_t axis, const std::vector<int32_t>& indices) {
  ArrayType type = array.arrayType();
  const int64_t length = std::exchange(type.shape.at(axis), toDimension(indices.size()));
  const int64_t run =
      elementCount(std::span(type.shape).subspan(axis + 1)) * static_cast<int64_t>(elementSize(type.element));
  Array taken = Array::uninitialized(type);
  uint8_t* next = taken.writableBytes();
  for (int64_t outer = 0; outer < elementCount(std::span(type.shape).first(axis)); ++outer)
    for (const int32_t index : indices)
      next = std::copy_n(array.bytes().data() + (outer * length + index) * run, run, next);
  return taken;
}

Quantization takenAlong(const Quantization& quantization, const std::vector<int32_t>& indices) {
  if (!quantization.isPerChannel()) return quantization;
  Quantization taken{.axis = quantization.axis};
  for (const int32_t index : indices) {
    taken.scales.push_back(quantization.scale(index));
    taken.zeroPoints.push_back(quantization.zeroPoint(index));
  }
  return taken;
}

}  // namespace flatlens

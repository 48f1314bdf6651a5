#pragma once

#include "core/tensor/shape.h"

namespace flatlens {

/// Some of an array's elements, seen as an array of their own. The one at index i is at `first + i · strides`, so
/// slicing, reversing, transposing and repeating (a stride of zero) all are views.
struct StridedView {
  Shape shape;
  std::vector<int64_t> strides;
  int64_t first = 0;

  /// All of a row-major array.
  explicit StridedView(Shape whole = {});

  /// Keeps `count` indices of an axis, from `begin` in steps of `step`. They must exist.
  StridedView& narrow(int axis, int64_t begin, int64_t count, int64_t step = 1);
  void appendAxis(int32_t size, int64_t stride);
  /// Axis i of the result is axis `order[i]` of this. Fails unless `order` names each axis once.
  StridedView permuted(const std::vector<int64_t>& order) const;
  /// Where each element is, in row-major order.
  std::vector<int64_t> offsets() const;
};

/// The product of the sizes of the axes from `begin` up to `end`, or to the last.
int64_t axesCount(const Shape& shape, size_t begin, size_t end = SIZE_MAX);

/// What surrounds one axis's elements. Negative edges cut elements off.
struct AxisPadding {
  int64_t before = 0;
  int64_t after = 0;
  int64_t between = 0;
};

Shape paddedShape(const Shape& shape, const std::vector<AxisPadding>& paddings);

}  // namespace flatlens

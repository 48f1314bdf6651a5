#include "core/kernels/strided_view.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/kernels/shape_math.h"

namespace flatlens {

StridedView::StridedView(Shape whole) : shape(std::move(whole)), strides(shape.size(), 1) {
  elementCount(shape);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
}

StridedView& StridedView::narrow(int axis, int64_t begin, int64_t count, int64_t step) {
  shape[axis] = toDimension(count);
  if (count > 0) first += begin * strides[axis];
  if (count > 1) strides[axis] *= step;
  return *this;
}

void StridedView::appendAxis(int32_t size, int64_t stride) {
  shape.push_back(size);
  strides.push_back(stride);
}

StridedView StridedView::permuted(const std::vector<int64_t>& order) const {
  const int rank = static_cast<int>(shape.size());
  require(std::ssize(order) == rank, "the permutation [{}] does not fit rank {}", fmt::join(order, ","), rank);
  StridedView result;
  result.first = first;
  std::vector<bool> taken(rank);
  for (const int64_t named : order) {
    const int axis = resolveAxis(named, rank);
    require(!taken[axis], "the permutation [{}] names axis {} twice", fmt::join(order, ","), axis);
    taken[axis] = true;
    result.appendAxis(shape[axis], strides[axis]);
  }
  return result;
}

std::vector<int64_t> StridedView::offsets() const {
  std::vector<int64_t> all(elementCount(shape), first);
  if (all.empty()) return all;
  int64_t known = 1;
  for (size_t axis = shape.size(); axis-- > 0; known *= shape[axis])
    for (int64_t i = known; i < known * shape[axis]; ++i) all[i] = all[i - known] + strides[axis];
  return all;
}

int64_t axesCount(const Shape& shape, size_t begin, size_t end) {
  return elementCount(std::span(shape).subspan(begin, std::min(end, shape.size()) - begin));
}

Shape paddedShape(const Shape& shape, const std::vector<AxisPadding>& paddings) {
  Shape padded = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after, between] = paddings[axis];
    for (const int64_t amount : {before, after, between})
      require(amount >= INT32_MIN && amount <= INT32_MAX, "a padding of {} is too large", amount);
    require(between >= 0, "the padding between elements must not be negative but is {}", between);
    padded[axis] = toDimension(before + shape[axis] + std::max(shape[axis] - 1, 0) * between + after);
  }
  return padded;
}

}  // namespace flatlens

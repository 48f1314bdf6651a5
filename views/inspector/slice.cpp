#include "views/inspector/slice.h"

namespace flatlens {

Slice Slice::fitting(const Shape& shape) {
  constexpr int mostColours = 4;
  Slice slice{shape, Shape(shape.size())};
  std::vector<int> longAxes;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    if (shape[axis] > 1) longAxes.push_back(axis);
  const bool channelsFirst = shape.size() == 4 && shape[1] <= mostColours &&
                             std::min(shape[2], shape[3]) > mostColours && shape[2] != shape[1];
  if (shape.size() == 4 && shape[1] > 1 && shape[2] > 1 && !channelsFirst) longAxes = {1, 2};
  if (shape.size() == 3 && longAxes.size() == 3 && shape[2] <= mostColours) longAxes = {0, 1};
  if (longAxes.size() >= 2) {
    slice.rowAxis = longAxes[longAxes.size() - 2];
    slice.columnAxis = longAxes.back();
  } else if (!shape.empty()) {
    slice.rowAxis = longAxes.empty() ? static_cast<int>(shape.size()) - 1 : longAxes[0];
  }
  return slice;
}

int64_t Slice::stride(int axis) const { return axis == noAxis ? 0 : elementCount(std::span(shape).subspan(axis + 1)); }

void Slice::move(int axis, int position) {
  if (axis != noAxis) cursor[axis] = position;
}

int64_t Slice::cursorIndex() const {
  int64_t flat = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + cursor[axis];
  return flat;
}

int64_t Slice::index(int row, int column) const {
  return cursorIndex() + (row - at(rowAxis)) * stride(rowAxis) + (column - at(columnAxis)) * stride(columnAxis);
}

int Slice::tileAxis() const {
  int longest = noAxis;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    if (axis != rowAxis && axis != columnAxis && shape[axis] > 1 && shape[axis] >= size(longest)) longest = axis;
  return longest;
}

int Slice::colourAxis() const {
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis)
    if (axis != rowAxis && axis != columnAxis && (shape[axis] == 3 || shape[axis] == 4)) return axis;
  return noAxis;
}

}  // namespace flatlens

#pragma once

#include "core/tensor/shape.h"

namespace flatlens {

/// The index along each axis of the element that is stored `flat` places from the start.
inline Shape elementPosition(const Shape& shape, int64_t flat) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0 && shape[axis] > 0; flat /= shape[axis])
    position[axis] = static_cast<int32_t>(flat % shape[axis]);
  return position;
}

}  // namespace flatlens

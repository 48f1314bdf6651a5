#pragma once

#include "core/tensor/shape.h"

namespace flatlens {

/// The shape that both stretch to under NumPy's rules. Fails when there is none.
Shape broadcastShapes(const Shape& a, const Shape& b);

/// An axis that may count from the end, as an index below `rank`. Fails when it is out of range.
int resolveAxis(int64_t axis, int rank);

}  // namespace flatlens

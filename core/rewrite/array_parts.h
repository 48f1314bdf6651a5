#pragma once

#include "core/tensor/array.h"
#include "core/tensor/quantization.h"

namespace flatlens {

Array transposedArray(const Array& array, const std::vector<int32_t>& axes);
/// Those indices along one axis, in that order.
Array takenAlong(const Array& array, size_t axis, const std::vector<int32_t>& indices);
/// The scales and zero points that go with them.
Quantization takenAlong(const Quantization& quantization, const std::vector<int32_t>& indices);

}  // namespace flatlens

#pragma once

#include <random>

#include "core/model/array.h"
#include "core/model/model.h"

namespace flatlens {

/// The same on every machine for one seed. Floats lie in [-1, 1); quantized and 8-bit integers span their type;
/// wider integers are 0 or 1, since they are mostly indices.
Array randomValues(const Tensor& tensor, std::mt19937_64& random);

}  // namespace flatlens

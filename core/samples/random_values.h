#pragma once

#include <random>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// The same on every machine for one seed. Floats lie in [-1, 1); quantized and 8-bit integers span their type;
/// wider integers are 0 or 1, since they are mostly indices.
Array randomValues(const Tensor& tensor, std::mt19937_64& random);

/// The same for an input, except that a sample rate is `rate` or a usual one.
Array randomInput(const Model& model, TensorRef input, std::mt19937_64& random, std::optional<int> rate = {});

}  // namespace flatlens

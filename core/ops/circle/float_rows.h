#pragma once

#include <numeric>

#include "core/kernels/broadcast.h"
#include "core/ops/expectations.h"
#include "core/ops/kernel_call.h"

// What Circle's own operators share. They have the arithmetic of ONE's runtimes, in float32.
namespace flatlens {

using Floats = std::span<const float>;

inline float dotProduct(Floats a, Floats b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F); }

/// `weights` has a row as long as `x` for each result. The bias may be empty.
inline std::vector<float> weighted(Floats weights, Floats x, size_t rows, Floats bias = {}) {
  std::vector<float> result(rows);
  for (size_t row = 0; row < rows; ++row)
    result[row] = dotProduct(x, weights.subspan(row * x.size(), x.size())) + (bias.empty() ? 0 : bias[row]);
  return result;
}

/// Stretches two inputs, from `first` on, to the output, with each block of the last `innerAxes` as one element.
inline BroadcastWalk blockWalk(const KernelSetup& op, int first, int innerAxes) {
  const auto outer = [&](const Shape& shape) { return Shape(shape.begin(), shape.end() - innerAxes); };
  const std::vector<Shape> operands{outer(op.shape(first)), outer(op.shape(first + 1))};
  return {outer(op.outputShape()), operands};
}

/// Fails unless the first `count` inputs are FLOAT32 or omitted.
inline void requireFloats(const KernelSetup& op, int count) {
  for (int input = 0; input < count; ++input)
    if (op.hasInput(input)) expectType(op, input, {ElementType::Float32});
}

}  // namespace flatlens

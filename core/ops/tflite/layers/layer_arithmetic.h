#pragma once

#include <cmath>

#include "core/kernels/fused_activation.h"
#include "core/kernels/requantize.h"
#include "core/ops/kernel_call.h"
#include "core/ops/tflite/layers/layer.h"

namespace flatlens {

/// How a convolution or matrix product turns sums of products into its output. The reference kernels and the fast
/// ones both take their numbers from here. Lists have an entry for each output channel.
struct LayerArithmetic {
  enum class Kind : uint8_t {
    Float,
    Integer,
    Hybrid,     ///< float activations, integer weights
    Blockwise,  ///< hybrid, with a scale for each block of a row of weights
  };
  /// LiteRT's hybrid kernels round at different places.
  enum class Scaling : uint8_t {
    BothAtOnce,    ///< sum * (weight scale * input scale)
    WeightsFirst,  ///< (sum * weight scale) * input scale
    EachProduct,   ///< likewise, but for each product before the sum
  };

  Kind kind = Kind::Float;
  LayerOperands operands;
  Activation activation = Activation::None;
  Clamp<float> realClamp{};

  int32_t inputZero = 0;
  std::vector<int32_t> weightZeros;
  std::vector<Multiplier> multipliers;  ///< empty when the output is the raw sum

  bool wide = false;  ///< sums have 64 bits instead of 32
  int32_t outputZero = 0;
  Clamp<int32_t> storedClamp{};

  RowRule rowRule = RowRule::Symmetric;
  Scaling scaling = Scaling::BothAtOnce;
  std::vector<float> weightScales;
  int32_t blockSize = 0;
  /// Instead of `weightScales`, by the index into [channel, block], which then also is that into `weightZeros`.
  std::function<float(int64_t)> blockScale;
};

/// Fails on a combination of types that has no arithmetic, and on quantization that does not fit.
LayerArithmetic layerArithmetic(const KernelSetup& setup);

/// A sum with its bias, in steps of the output.
inline int32_t scaledIntegerSum(const LayerArithmetic& arithmetic, int64_t sum, size_t channel) {
  const Multiplier multiplier = arithmetic.multipliers[channel];
  return arithmetic.wide ? multiplyQuantized(sum, multiplier)
                         : multiplyQuantized(static_cast<int32_t>(sum), multiplier);
}

inline int32_t storedValue(const LayerArithmetic& arithmetic, int32_t steps) {
  const int32_t zero = arithmetic.outputZero;
  return std::clamp(steps, arithmetic.storedClamp.min - zero, arithmetic.storedClamp.max - zero) + zero;
}

inline float scaledHybridSum(const LayerArithmetic& arithmetic, int32_t sum, size_t channel, float inputScale) {
  const float weightScale = arithmetic.weightScales[channel];
  return arithmetic.scaling == LayerArithmetic::Scaling::BothAtOnce ? sum * (weightScale * inputScale)
                                                                    : sum * weightScale * inputScale;
}

/// The activation of a float output.
inline float activated(const LayerArithmetic& arithmetic, float value) {
  if (arithmetic.activation == Activation::Tanh) return std::tanh(value);
  if (arithmetic.activation == Activation::SignBit) return std::signbit(value) ? 1 : 0;
  return arithmetic.realClamp(value);
}

}  // namespace flatlens

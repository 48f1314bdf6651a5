#pragma once

#include <cmath>
#include <optional>

#include "core/kernels/kernel_call.h"
#include "core/kernels/math/fused_activation.h"
#include "core/kernels/math/requantize.h"
#include "core/kernels/math/trace.h"

// The stages that take one value into and out of a tensor's quantization.
namespace flatlens {

/// real = scale * (stored - zeroPoint), with a finite positive scale and a zero point that the type can hold.
struct Affine {
  float scale = 1;
  int32_t zeroPoint = 0;

  /// One for the tensor or one for each channel. `role` names the tensor in a failure.
  static std::vector<Affine> ofChannels(const Tensor& tensor, std::string_view role);
  /// These fail unless the tensor has exactly one scale.
  static Affine of(const Tensor& tensor, std::string_view role);
  static Affine ofInput(const OpContext& op, int index = 0);
  static Affine ofOutput(const OpContext& op, int index = 0);

  int32_t centered(int32_t stored, Trace trace = {}, const char* name = "offset") const {
    return trace(name, stored - zeroPoint, "{} - {}", stored, zeroPoint);
  }
  bool operator==(const Affine&) const = default;
};

/// An 8- or 16-bit input with a scale. Other integers stand for themselves.
bool isQuantizedInput(const OpContext& op, int index = 0);
bool isQuantizedLikeOutput(const OpContext& op, int index = 0);

/// The whole range of an integer type, cut to 32 bits.
Clamp<int32_t> storedRange(ElementType type);

/// For kernels whose arithmetic fixes the output's quantization. The scale may be off by a thousandth.
void requireOutputAffine(const OpContext& op, Affine expected);

/// log2 of a scale that LiteRT takes for a power of two.
std::optional<int> powerOfTwoExponent(float scale);

/// Rounds toward zero. C++ leaves the rest undefined and processors differ: this saturates, and NaN gives 0.
inline int32_t saturateToInt32(float value) {
  if (value >= 0x1p31F) return std::numeric_limits<int32_t>::max();
  return std::isnan(value) ? 0 : static_cast<int32_t>(std::max(value, -0x1p31F));
}

/// `multiplyQuantized`, with its stages.
inline int32_t rescale(int32_t x, Multiplier multiplier, Trace trace) {
  if (!trace) return multiplyQuantized(x, multiplier);
  const int left = std::max(multiplier.shift, 0);
  const int right = std::max(-multiplier.shift, 0);
  if (left > 0) x = trace("shift", x << left, "{} * 2^{}", x, left);
  x = trace("multiplier", doublingHighMultiply(x, multiplier.mantissa), "{} * {} / 2^31, rounded with ties upward", x,
            multiplier.mantissa);
  if (right == 0) return x;
  return trace("shift", roundingShiftRight(x, right), "{} / 2^{}, rounded with ties away from zero", x, right);
}

/// From a number of steps to a stored value.
struct StoreStage {
  int32_t zeroPoint = 0;
  Clamp<int32_t> clamp{};

  /// For the operator's output, limited by its type and by `activation`.
  static StoreStage of(const KernelSetup& op, Activation activation = Activation::None);

  int32_t operator()(int32_t steps, Trace trace = {}) const {
    const int64_t moved = trace("zero point", int64_t{steps} + zeroPoint, "{} + {}", steps, zeroPoint);
    const auto stored = static_cast<int32_t>(std::clamp<int64_t>(moved, clamp.min, clamp.max));
    return trace("clamp", stored, "{} limited to [{}, {}]", moved, clamp.min, clamp.max);
  }
};

}  // namespace flatlens

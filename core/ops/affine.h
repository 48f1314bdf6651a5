#pragma once

#include <cmath>
#include <optional>

#include "core/kernels/fused_activation.h"
#include "core/kernels/requantize.h"
#include "core/kernels/scale_math.h"
#include "core/kernels/trace.h"
#include "core/ops/kernel_call.h"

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

/// For `OpSpec::fixedOutput`: that scale for the 8-bit types, with the zero point of INT8, which UINT8 has 128 higher.
std::optional<Quantization> fixedForBytes(ElementType type, float scale, int64_t signedZeroPoint);
/// The same for the operators that also give INT16, from -1 to 1.
std::optional<Quantization> fixedForAll(ElementType type, float scale, int64_t signedZeroPoint);
/// Fails unless the output is quantized as the entry fixes it. The scale may be off by a thousandth.
void requireFixedOutput(const OpContext& op);

int32_t rescaleInOneStep(int64_t x, const Multiplier& multiplier, Trace trace);

/// `multiplyQuantized`, with its stages.
inline int32_t rescale(int32_t x, Multiplier multiplier, Trace trace) {
  if (!trace) return multiplyQuantized(x, multiplier);
  if (multiplier.rounding >= Rounding::Once) return rescaleInOneStep(x, multiplier, trace);
  const int left = std::max(multiplier.shift, 0);
  const int right = std::max(-multiplier.shift, 0);
  if (left > 0) x = trace("shift", x << left, "{} * 2^{}", x, left);
  x = trace("multiplier", doublingHighMultiply(x, multiplier.mantissa), "{} * {} / 2^31, rounded with ties upward", x,
            multiplier.mantissa);
  if (right == 0) return x;
  if (multiplier.rounding == Rounding::TiesUpward)
    return trace("shift", static_cast<int32_t>(shiftWithTiesUpward(x, right)), "{} / 2^{}, rounded with ties upward", x,
                 right);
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

#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

// Multiplying an integer by a real number in fixed point.
namespace flatlens {

/// How runtimes round the product.
enum class Rounding : uint8_t {
  Twice,       ///< to 31 fractional bits fewer with ties upward, then a shift with ties away from zero, as gemmlowp
  TiesUpward,  ///< likewise, but the shift also has ties upward, as ruy on x86
  Once,        ///< with ties upward
  Float32,     ///< a product in float32, with ties to even
  Float64,     ///< a product in float64, with ties away from zero
};

/// real = mantissa * 2^(shift - 31), with the mantissa in [2^30, 2^31) or zero.
struct Multiplier {
  int32_t mantissa = 0;
  int32_t shift = 0;
  Rounding rounding = Rounding::Twice;
  double real = 0;

  /// Fails on a number that is not finite, as a zero scale gives.
  static Multiplier of(double real, Rounding rounding);
};

/// floor(x / 2^bits + 1/2), for bits in [0, 62].
inline int64_t shiftWithTiesUpward(int64_t x, int bits) { return (x + (int64_t{1} << bits >> 1)) >> bits; }

/// x / 2^bits, rounded to nearest with ties away from zero.
inline int32_t roundingShiftRight(int32_t x, int bits) {
  return static_cast<int32_t>(shiftWithTiesUpward(int64_t{x} - (x < 0 && bits > 0 ? 1 : 0), bits));
}

/// The product of two numbers with 31 fractional bits, with ties upward. Only -1 * -1 has to be limited.
inline int32_t doublingHighMultiply(int32_t a, int32_t b) {
  return static_cast<int32_t>(std::min<int64_t>(shiftWithTiesUpward(int64_t{a} * b, 31), INT32_MAX));
}

/// The mantissa with 15 fractional bits.
inline int32_t shortMantissa(Multiplier multiplier) {
  return static_cast<int32_t>(std::min<int64_t>(shiftWithTiesUpward(multiplier.mantissa, 16), INT16_MAX));
}

/// For the roundings from `Once` on. Limited to +-2^30, far outside any output's range.
int32_t multiplyInOneStep(int64_t x, const Multiplier& multiplier);

inline int32_t multiplyQuantized(int32_t x, Multiplier multiplier) {
  if (multiplier.rounding >= Rounding::Once) return multiplyInOneStep(x, multiplier);
  const int32_t product = doublingHighMultiply(x << std::max(multiplier.shift, 0), multiplier.mantissa);
  const int bits = std::max(-multiplier.shift, 0);
  return multiplier.rounding == Rounding::Twice ? roundingShiftRight(product, bits)
                                                : static_cast<int32_t>(shiftWithTiesUpward(product, bits));
}

/// A 64-bit sum leaves room for the short mantissa only, and is rounded once.
inline int32_t multiplyQuantized(int64_t x, Multiplier multiplier) {
  if (multiplier.rounding == Rounding::Float64) return multiplyInOneStep(x, multiplier);
  return static_cast<int32_t>(shiftWithTiesUpward(x * shortMantissa(multiplier), std::max(15 - multiplier.shift, 1)));
}

}  // namespace flatlens

#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

// Multiplying an integer by a real number in fixed point, with TensorFlow Lite 2.19.1's rounding.
namespace flatlens {

/// real = mantissa * 2^(shift - 31), with the mantissa in [2^30, 2^31) or zero.
struct Multiplier {
  int32_t mantissa = 0;
  int32_t shift = 0;

  /// Fails on a number that is not finite or is too large to shift by, as a zero scale gives.
  static Multiplier of(double real);
};

/// The high half of 2ab, rounded to nearest with ties upward.
inline int32_t doublingHighMultiply(int32_t a, int32_t b) {
  const int64_t rounded = (int64_t{a} * b + (int64_t{1} << 30)) >> 31;
  return static_cast<int32_t>(std::min<int64_t>(rounded, std::numeric_limits<int32_t>::max()));
}

/// x / 2^exponent, rounded to nearest with ties away from zero. The exponent is in [0, 62].
inline int32_t roundingShiftRight(int32_t x, int exponent) {
  const int64_t mask = (int64_t{1} << exponent) - 1;
  const int64_t threshold = (mask >> 1) + (x < 0 ? 1 : 0);
  return static_cast<int32_t>((int64_t{x} >> exponent) + ((x & mask) > threshold ? 1 : 0));
}

/// Rounds twice.
inline int32_t multiplyQuantized(int32_t x, Multiplier multiplier) {
  const int32_t raised = x << std::max(multiplier.shift, 0);
  return roundingShiftRight(doublingHighMultiply(raised, multiplier.mantissa), std::max(-multiplier.shift, 0));
}

/// For 64-bit accumulators: the mantissa is cut to 16 bits, and the result rounded once.
inline int32_t multiplyQuantized(int64_t x, Multiplier multiplier) {
  const int32_t reduced = multiplier.mantissa < 0x7fff0000 ? (multiplier.mantissa + (1 << 15)) >> 16 : 0x7fff;
  const int shift = std::max(15 - multiplier.shift, 1);
  return static_cast<int32_t>((x * reduced + (int64_t{1} << (shift - 1))) >> shift);
}

}  // namespace flatlens

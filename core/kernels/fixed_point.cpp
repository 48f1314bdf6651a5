#include "core/kernels/fixed_point.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "core/base/error.h"

namespace flatlens {
namespace {

int32_t q31(double real) { return static_cast<int32_t>(std::llround(std::ldexp(real, 31))); }

int bitWidth(int32_t x) { return static_cast<int>(std::bit_width(static_cast<uint32_t>(x))); }

int32_t saturatingShiftLeft(int32_t x, int bits) {
  return static_cast<int32_t>(std::clamp<int64_t>(int64_t{x} << bits, INT32_MIN, INT32_MAX));
}

/// The product of the factors, from the left, each step rounded to 31 fractional bits fewer.
template <typename... Rest>
int32_t times(int32_t a, int32_t b, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return doublingHighMultiply(a, b);
  else
    return times(doublingHighMultiply(a, b), rest...);
}

/// 1 / (1 + x), both in Q0.31.
int32_t reciprocalOfOnePlus(int32_t x) {
  return gemmlowp::one_over_one_plus_x_for_x_in_0_1(gemmlowp::FixedPoint<int32_t, 0>::FromRaw(x)).raw();
}

const int32_t rootOfHalf = q31(1 / std::numbers::sqrt2);

/// log(r / c) in Q6.25, for c = 2^(-1/4) and r in [c^2, 1) in Q0.31. With d = 2 (r - c), it is the rational function
///     (d r + 11 d^3 / (240 c)) / (1 + (r + c) / 2 * (2 c - 1 / c + d + d^2 / (20 c)) + d / (4 c)).
int32_t logAroundCentre(int32_t r) {
  const double c = std::pow(2.0, -0.25);
  const int32_t d = 2 * (r - q31(c));
  const int32_t square = times(d, d);
  const int32_t above = times(d, r) + times(d, square, q31(11 / (240 * c)));
  const int32_t below =
      times(gemmlowp::RoundingHalfSum(r, q31(c)), q31(2 * c - 1 / c) + d + times(square, q31(1 / (20 * c)))) +
      times(d, q31(1 / (4 * c)));
  return times(roundingShiftRight(above, 6), reciprocalOfOnePlus(below));
}

template <int integerBits>
int16_t tanhWithIntegerBits(int16_t x) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, integerBits>::FromRaw(x)).raw();
}

}  // namespace

int32_t fixedExp(int32_t x) {
  return gemmlowp::exp_on_negative_values(gemmlowp::FixedPoint<int32_t, 5>::FromRaw(x)).raw();
}

/// x = r * 2^(h / 2) for a whole h, so log(x) = log(r / c) + (2 h - 1) / 4 * log(2).
int32_t fixedLog(int32_t x) {
  const int width = bitWidth(x);
  const bool isEven = bitWidth(times(x, rootOfHalf)) == width;
  const int32_t top = x << (31 - width);
  const int32_t r = isEven ? top : saturatingShiftLeft(times(top, rootOfHalf), 1);
  const int32_t h = 2 * (width - 19) - (isEven ? 0 : 1);
  return saturatingShiftLeft(times((2 * h - 1) << 23, q31(std::numbers::ln2)) + logAroundCentre(r), 1);
}

Multiplier fixedReciprocal(int32_t x) {
  const int width = bitWidth(x);
  return {reciprocalOfOnePlus((x << (32 - width)) & INT32_MAX), 1 - width};
}

/// x = m * 4^k with m of 28 or 29 bits. From y = 1, five steps of y <- 3/2 y - m/2^30 y^3 in Q3.28 approach
/// 2^14.5 / sqrt(m).
Multiplier fixedInverseSqrt(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  const int k = (bitWidth(x) - 28) >> 1;
  const int32_t half = roundingShiftRight((k > 0 ? x >> 2 : x << (-2 * k)) >> 1, 1);
  int32_t y = 1 << 28;
  for (int step = 0; step < 5; ++step)
    y = saturatingShiftLeft(times(3 << 27, y) - times(half, saturatingShiftLeft(times(y, y, y), 6)), 3);
  const int shift = -k - 11;
  return {times(y, rootOfHalf) << std::max(shift, 0), std::min(shift, 0)};
}

int32_t wideFixedSigmoid(int32_t x) { return gemmlowp::logistic(gemmlowp::FixedPoint<int32_t, 4>::FromRaw(x)).raw(); }

int32_t wideFixedTanh(int32_t x) { return gemmlowp::tanh(gemmlowp::FixedPoint<int32_t, 4>::FromRaw(x)).raw(); }

int16_t fixedSigmoid(int16_t x) { return gemmlowp::logistic(gemmlowp::FixedPoint<int16_t, 3>::FromRaw(x)).raw(); }

FixedTanh fixedTanh(int integerBits) {
  constexpr std::array<FixedTanh, 7> functions{tanhWithIntegerBits<0>, tanhWithIntegerBits<1>, tanhWithIntegerBits<2>,
                                               tanhWithIntegerBits<3>, tanhWithIntegerBits<4>, tanhWithIntegerBits<5>,
                                               tanhWithIntegerBits<6>};
  require(integerBits >= 0 && integerBits < std::ssize(functions), "tanh takes from 0 to 6 integer bits, not {}",
          integerBits);
  return functions[integerBits];
}

}  // namespace flatlens

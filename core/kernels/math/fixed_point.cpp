#include "core/kernels/math/fixed_point.h"

#include <array>
#include <bit>

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include "core/base/error.h"

namespace flatlens {
namespace {

template <int integerBits>
using Fixed = gemmlowp::FixedPoint<int32_t, integerBits>;

constexpr int32_t sqrtHalf = 1518500250;  // in Q0.31

int leadingZeros(int32_t x) { return std::countl_zero(static_cast<uint32_t>(x)); }

int32_t saturatingShiftLeft(int32_t x, int bits) {
  return static_cast<int32_t>(std::clamp<int64_t>(int64_t{x} << bits, INT32_MIN, INT32_MAX));
}

template <int integerBits>
int16_t tanhWithIntegerBits(int16_t x) {
  return gemmlowp::tanh(gemmlowp::FixedPoint<int16_t, integerBits>::FromRaw(x)).raw();
}

}  // namespace

int32_t fixedExp(int32_t x) { return gemmlowp::exp_on_negative_values(Fixed<5>::FromRaw(x)).raw(); }

int32_t fixedLog(int32_t x) {
  // Splits x into a power of sqrt(2) and a rest in [sqrt(1/2), 1), from the better of two normalisations.
  constexpr int32_t quarter = 1 << 23;  // in Q6.25
  const int zeros = leadingZeros(x);
  const int zerosOfLowered = leadingZeros(doublingHighMultiply(x, sqrtHalf));
  const auto rest = Fixed<0>::FromRaw(std::min(saturatingShiftLeft(doublingHighMultiply(x << (zeros - 1), sqrtHalf), 1),
                                               saturatingShiftLeft(x, zerosOfLowered - 1)));
  const auto powerOfTwo =
      Fixed<6>::FromRaw(std::max(((12 - zeros) << 25) + quarter, ((13 - zerosOfLowered) << 25) - quarter));

  // A rational approximation of the logarithm around c = 2^(-1/4).
  const auto c = Fixed<0>::FromRaw(1805811301);
  const auto cubicWeight = Fixed<0>::FromRaw(117049297);   // 11 / (240 c)
  const auto squareWeight = Fixed<0>::FromRaw(127690142);  // 1 / (20 c)
  const auto linearWeight = Fixed<0>::FromRaw(638450708);  // 1 / (4 c)
  const auto constant = Fixed<0>::FromRaw(1057819769);     // 2 c - 1 / c
  const auto logOfTwo = Fixed<0>::FromRaw(1488522236);
  const Fixed<0> mean = gemmlowp::RoundingHalfSum(rest, c);
  const Fixed<0> gap = (rest - c) + (rest - c);
  const Fixed<0> square = gap * gap;
  const Fixed<0> numerator = gap * rest + gap * square * cubicWeight;
  const Fixed<0> inverse =
      gemmlowp::one_over_one_plus_x_for_x_in_0_1(mean * (constant + gap + squareWeight * square) + linearWeight * gap);
  return gemmlowp::Rescale<5>(powerOfTwo * logOfTwo + gemmlowp::Rescale<6>(numerator) * inverse).raw();
}

Multiplier fixedReciprocal(int32_t x) {
  const int zeros = leadingZeros(x);
  const auto fraction = Fixed<0>::FromRaw((x << zeros) & INT32_MAX);
  return {gemmlowp::one_over_one_plus_x_for_x_in_0_1(fraction).raw(), zeros - 31};
}

Multiplier fixedInverseSqrt(int32_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  // Brings x into [2^27, 2^29) by powers of four, each of which is one bit of the root.
  const int fours = (leadingZeros(x) - 1) / 2 - 1;
  const auto half =
      gemmlowp::SaturatingRoundingMultiplyByPOT<-1>(Fixed<3>::FromRaw((fours < 0 ? x >> 2 : x << (2 * fours)) >> 1));
  const auto threeHalves = Fixed<3>::FromRaw(3 << 27);
  Fixed<3> root = Fixed<3>::One();
  for (int newtonStep = 0; newtonStep < 5; ++newtonStep)
    root = gemmlowp::Rescale<3>(threeHalves * root - half * gemmlowp::Rescale<3>(root * root * root));
  const int shift = fours - 11;
  return {doublingHighMultiply(root.raw(), sqrtHalf) << std::max(shift, 0), std::min(shift, 0)};
}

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

#include "core/kernels/lookup_table.h"

#include "core/base/error.h"
#include "core/kernels/requantize.h"
#include "core/kernels/scale_math.h"

namespace flatlens {
namespace {

/// 65536 * sigmoid(i / 24), each moved by half of what the straight line to the next sample misses in the middle.
const std::array<uint16_t, 256>& sigmoidSamples() {
  static const auto samples = [] {
    const auto s = [](double i) { return 65536 / (1 + std::exp(-i / 24)); };
    std::array<uint16_t, 256> table{};
    for (int i = 0; i < 255; ++i)
      table[i] = static_cast<uint16_t>(std::round(s(i) + (s(i + 0.5) - (s(i) + s(i + 1)) / 2) / 2));
    table.back() = UINT16_MAX;
    return table;
  }();
  return samples;
}

}  // namespace

/// With y(x) the function in steps of the output, and [.] for rounding, sample i of the first 512 is
///     [y(x_i)] - [([(y(x_i+1) + [y(x_i)]) / 2] - [y(x_i + width / 2)]) / 2],
/// which spreads each segment's error as above. Builds of LiteRT differ in whether they fuse the multiply-adds, which
/// moves a rare sample by one step.
template <typename Real>
InterpolatedTable InterpolatedTable::of(Real inputScale, int32_t inputZeroPoint, Real outputScale,
                                        const std::function<Real(Real)>& function, bool fusesMultiplyAdd) {
  const auto multiplyAdd = [&](Real a, Real b, Real c) { return fusesMultiplyAdd ? std::fma(a, b, c) : a * b + c; };
  const Real lowest = inputScale * (INT16_MIN - inputZeroPoint), highest = inputScale * (INT16_MAX - inputZeroPoint);
  const Real width = (highest - lowest) / 512;
  const Real gain = 65536 / (outputScale * INT16_MAX - outputScale * INT16_MIN);
  const auto x = [&](int i) { return multiplyAdd(static_cast<Real>(i), width, lowest); };
  const auto y = [&](Real at) { return std::round(function(at) * gain); };
  InterpolatedTable table;
  for (int i = 0; i <= 512; ++i) {
    Real sample = y(i < 512 ? x(i) : highest);
    const Real miss = i < 512 ? std::round(multiplyAdd(function(x(i + 1)), gain, sample) / 2) - y(x(i) + width / 2) : 0;
    if (std::isfinite(miss)) sample -= std::round(miss / 2);
    table.samples_[i] =
        static_cast<int16_t>(std::clamp(saturateToInt32(static_cast<float>(sample)), INT16_MIN, INT16_MAX));
  }
  return table;
}

template InterpolatedTable InterpolatedTable::of(float, int32_t, float, const std::function<float(float)>&, bool);
template InterpolatedTable InterpolatedTable::of(double, int32_t, double, const std::function<double(double)>&, bool);

/// The factor is cut to the fewest bits of shift that take it past 32767 / 2. The scales of Q3.12, and for tanh of
/// Q4.11, give whole factors.
SigmoidTable::SigmoidTable(float inputScale, bool isTanh) : samples_(sigmoidSamples().data()), isTanh_(isTanh) {
  const std::optional<int> exponent = powerOfTwoExponent(inputScale);
  const bool isWhole = exponent == -12 || (isTanh && exponent == -11);
  const double factor = 3 * (isWhole ? std::ldexp(1.0, *exponent + 12) : inputScale * 4096.0);
  require(factor < 0x1p31, "its input's scale {} is too large for int16 arithmetic", inputScale);
  while (!isWhole && shift_ < 31 && std::ldexp(factor, shift_ + 1) <= INT16_MAX) ++shift_;
  multiplier_ = static_cast<int32_t>(std::ldexp(factor, shift_));
}

SigmoidTable SigmoidTable::forPowerOfTwo(int exponent, bool isTanh) {
  require(exponent >= -43 && exponent <= 2, "the scale 2^{} is out of range for int16 arithmetic", exponent);
  SigmoidTable table(0x1p-12F, isTanh);
  table.multiplier_ = 3 << std::max(exponent + 12, 0);
  table.shift_ = std::max(-exponent - 12, 0);
  return table;
}

int16_t SigmoidTable::operator()(int16_t stored, Trace trace) const {
  const int32_t x = trace("multiplier", (stored * multiplier_ + static_cast<int32_t>((1U << shift_) / 2)) >> shift_,
                          "{} * {} / 2^{}, rounded", stored, multiplier_, shift_);
  // For tanh the samples lie half as far apart.
  const int bits = isTanh_ ? 8 : 9;
  const int64_t segment = std::abs(int64_t{x}) >> bits, along = std::abs(int64_t{x}) - (segment << bits);
  const int64_t sigmoid = segment < 255
                              ? samples_[segment] * ((int64_t{1} << bits) - along) + samples_[segment + 1] * along
                              : (isTanh_ ? 0xffff : 0xfffe) << bits;
  trace("look-up", sigmoid, "the sigmoid at sample {} of 256, interpolated, times 2^{}", segment, 16 + bits);
  // The sigmoid is symmetric about one half.
  const int64_t one = int64_t{1} << (16 + bits);
  const int64_t mirrored = (x >= 0 ? sigmoid : one - sigmoid - 1) - (isTanh_ ? one / 2 : 0);
  const int shift = isTanh_ ? 8 : 10;
  return trace("shift", static_cast<int16_t>(shiftWithTiesUpward(mirrored, shift)), "{} / 2^{}, rounded", mirrored,
               shift);
}

}  // namespace flatlens

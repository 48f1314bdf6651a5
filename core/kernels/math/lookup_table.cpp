#include "core/kernels/math/lookup_table.h"

namespace flatlens {
namespace {

/// 65536 * sigmoid(i / 24) as LiteRT has it. The values are nudged to halve the error between samples, so that no
/// formula gives them.
constexpr std::array<uint16_t, 256> sigmoidSamples{
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794, 41432, 42064, 42688,
    43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443, 48964, 49475, 49975, 50464, 50942, 51409,
    51865, 52311, 52745, 53169, 53581, 53983, 54374, 54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433,
    57724, 58007, 58280, 58544, 58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110,
    61279, 61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990, 63090, 63186,
    63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030, 64090, 64148, 64204, 64257, 64308,
    64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652, 64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900,
    64926, 64950, 64974, 64997, 65019, 65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208,
    65221, 65234, 65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360, 65367,
    65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433, 65438, 65442, 65445, 65449,
    65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476, 65479, 65481, 65483, 65485, 65488, 65489, 65491,
    65493, 65495, 65497, 65498, 65500, 65501, 65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513,
    65514, 65515, 65516, 65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529, 65529, 65530, 65530,
    65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532, 65532, 65532, 65532, 65533, 65533, 65533,
    65533, 65533, 65533, 65533, 65533, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535};

}  // namespace

template <typename Real>
InterpolatedTable InterpolatedTable::of(Real inputScale, int32_t inputZeroPoint, Real outputScale,
                                        const std::function<Real(Real)>& function) {
  const Real first = inputScale * (INT16_MIN - inputZeroPoint);
  const Real last = inputScale * (INT16_MAX - inputZeroPoint);
  const Real step = (last - first) / 512;
  const Real stepsPerUnit = 65536 / (outputScale * INT16_MAX - outputScale * INT16_MIN);
  // Builds of LiteRT differ in whether they fuse these multiply-adds, which moves a rare sample by one step. The
  // one that made the conformance cases does.
  const auto position = [&](int i) { return std::fma(static_cast<Real>(i), step, first); };
  const auto at = [&](Real x) { return function(x) * stepsPerUnit; };
  const auto stored = [](Real steps) {
    return static_cast<int16_t>(std::clamp(saturateToInt32(static_cast<float>(steps)), INT16_MIN, INT16_MAX));
  };

  InterpolatedTable table;
  for (int i = 0; i < 512; ++i) {
    const Real start = std::round(at(position(i)));
    // Moving the sample by half of the error at the segment's middle spreads that error.
    const Real middle = std::round(std::fma(function(position(i + 1)), stepsPerUnit, start) / 2);
    const Real error = middle - std::round(at(position(i) + step / 2));
    table.samples_[i] = stored(std::isfinite(error) ? start - std::round(error / 2) : start);
  }
  table.samples_.back() = stored(std::round(at(last)));
  return table;
}

template InterpolatedTable InterpolatedTable::of(float, int32_t, float, const std::function<float(float)>&);
template InterpolatedTable InterpolatedTable::of(double, int32_t, double, const std::function<double(double)>&);

SigmoidTable::SigmoidTable(float inputScale, bool isTanh) : isTanh_(isTanh) {
  const std::optional<int> exponent = powerOfTwoExponent(inputScale);
  if (exponent == -12 || (isTanh && exponent == -11)) {
    multiplier_ = 3 << (*exponent + 12);
    return;
  }
  double multiplier = inputScale * 4096.0 * 3.0;
  require(multiplier < 0x1p31, "its input's scale {} is too large for int16 arithmetic", inputScale);
  for (; multiplier <= 32767 / 2.0 && shift_ <= 30; ++shift_) multiplier *= 2;
  multiplier_ = static_cast<int32_t>(multiplier);
}

int16_t SigmoidTable::operator()(int16_t stored, Trace trace) const {
  const int32_t x = trace("multiplier", (stored * multiplier_ + static_cast<int32_t>((1U << shift_) / 2)) >> shift_,
                          "{} * {} / 2^{}, rounded", stored, multiplier_, shift_);
  const int bits = isTanh_ ? 8 : 9;
  const int64_t distance = std::abs(int64_t{x});
  const int64_t segment = distance >> bits;
  int64_t sigmoid = isTanh_ ? 0xffff << bits : 0xfffe << bits;
  if (segment < 255) {
    const int64_t start = sigmoidSamples[segment];
    sigmoid = (start << bits) + (distance - (segment << bits)) * (sigmoidSamples[segment + 1] - start);
  }
  trace("look-up", sigmoid, "the sigmoid at sample {} of 256, interpolated, times 2^{}", segment, 16 + bits);

  // The sigmoid is symmetric about one half.
  const int64_t one = int64_t{1} << (16 + bits);
  const int64_t mirrored = (x >= 0 ? sigmoid : one - sigmoid - 1) - (isTanh_ ? one / 2 : 0);
  const int shift = isTanh_ ? 8 : 10;
  return trace("shift", static_cast<int16_t>((mirrored + (1 << (shift - 1))) >> shift), "{} / 2^{}, rounded", mirrored,
               shift);
}

}  // namespace flatlens

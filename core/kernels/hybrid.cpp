#include "core/kernels/hybrid.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace flatlens {
namespace {

/// Rounds ties away from zero, without the library call that std::round is. NaN gives `lowest`, as in LiteRT on x86.
int8_t roundedByte(float value, float lowest) {
  const double limited = std::min(std::max(lowest, value), 127.0F);
  return static_cast<int8_t>(limited + std::copysign(0.5, limited));
}

/// NaN is passed over. Separate running limits let the compiler use vectors.
std::pair<float, float> rangeWithZero(std::span<const float> values) {
  constexpr size_t lanes = 8;
  std::array<float, lanes> lowest{};
  std::array<float, lanes> highest{};
  const auto include = [&](size_t lane, float value) {
    lowest[lane] = value < lowest[lane] ? value : lowest[lane];
    highest[lane] = value > highest[lane] ? value : highest[lane];
  };
  for (; values.size() >= lanes; values = values.subspan(lanes))
    for (size_t lane = 0; lane < lanes; ++lane) include(lane, values[lane]);
  for (const float value : values) include(0, value);
  return {std::ranges::min(lowest), std::ranges::max(highest)};
}

/// The range fills the 255 steps, and zero lies as many steps from each end as its real distance says. Counting from
/// one end or the other differs only at a tie, which the nearer end decides.
RowScale asymmetricRowScale(double lowest, double highest) {
  const double step = (highest - lowest) / 255;
  const double below = -lowest / step, above = highest / step;
  const double zero = above > below + 1 ? below - 128 : 127 - above;
  return {static_cast<float>(step), std::isnan(zero) ? -128 : static_cast<int32_t>(std::round(zero))};
}

}  // namespace

RowPlan planRow(float lowest, float highest, RowRule rule) {
  if (rule == RowRule::Symmetric)
    return {{std::max(-lowest, highest) / 127, 0}, 127 / std::max(-lowest, highest), -127};
  if (rule == RowRule::Asymmetric) {
    const RowScale scale = asymmetricRowScale(lowest, highest);
    return {scale, 1 / scale.scale};
  }
  const float gain = 255 / (highest - lowest);
  const float below = lowest * gain, above = highest * gain;
  const float wanted = (below - 128) + (above + 127) > 0 ? -128 - below : 127 - above;
  return {{1 / gain, static_cast<int32_t>(std::nearbyint(std::min(std::max(-128.0F, wanted), 127.0F)))}, gain};
}

RowScale quantizeRow(std::span<const float> row, std::span<int8_t> quantized, RowRule rule) {
  const auto [lowest, highest] = rangeWithZero(row);
  if (lowest == highest) {
    std::ranges::fill(quantized, 0);
    return {};
  }
  const RowPlan plan = planRow(lowest, highest, rule);
  const auto zero = static_cast<float>(plan.scale.zeroPoint);
  // Adding 1.5 * 2^23 rounds to a whole number.
  for (size_t i = 0; i < row.size(); ++i)
    quantized[i] = rule == RowRule::TiesToEven
                       ? static_cast<int8_t>(std::min(std::max(-128 - zero, row[i] * plan.gain), 127 - zero) +
                                             0x1.8p23F - 0x1.8p23F + zero)
                       : roundedByte(zero + row[i] * plan.gain, plan.lowest);
  return plan.scale;
}

QuantizedRows quantizeRows(std::span<const float> values, int64_t rowCount, RowRule rule, int64_t step) {
  QuantizedRows result{std::vector<int8_t>(values.size()), std::vector<RowScale>(rowCount)};
  if (values.empty()) return result;
  const int64_t length = std::ssize(values) / rowCount;
  std::vector<float> gathered(step > 1 ? length : 0);
  std::vector<int8_t> bytes(gathered.size());
  for (int64_t row = 0; row < rowCount; ++row) {
    const int64_t first = row / step * length * step + row % step;
    if (step == 1) {
      result.rows[row] =
          quantizeRow(values.subspan(first, length), std::span(result.values).subspan(first, length), rule);
      continue;
    }
    for (int64_t i = 0; i < length; ++i) gathered[i] = values[first + i * step];
    result.rows[row] = quantizeRow(gathered, bytes, rule);
    for (int64_t i = 0; i < length; ++i) result.values[first + i * step] = bytes[i];
  }
  return result;
}

std::span<const int8_t> hybridWeights(const Array& weights) {
  if (weights.type() != ElementType::UInt8) return weights.values<int8_t>();
  return {reinterpret_cast<const int8_t*>(weights.bytes().data()), weights.bytes().size()};
}

}  // namespace flatlens

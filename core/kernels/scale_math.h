#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace flatlens {

/// log2 of a scale that LiteRT takes for a power of two.
inline std::optional<int> powerOfTwoExponent(float scale) {
  const float exponent = std::log(scale) * (1 / std::log(2.0F));
  const float whole = std::round(exponent);
  if (std::abs(exponent - whole) < 1e-3F) return static_cast<int>(whole);
  return std::nullopt;
}

/// Rounds toward zero. C++ leaves the rest undefined and processors differ: this saturates, and NaN gives 0.
inline int32_t saturateToInt32(float value) {
  if (value >= 0x1p31F) return INT32_MAX;
  return std::isnan(value) ? 0 : static_cast<int32_t>(std::max(value, -0x1p31F));
}

}  // namespace flatlens

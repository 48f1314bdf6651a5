#include "core/kernels/requantize.h"

#include <cmath>

#include "core/base/error.h"

namespace flatlens {

Multiplier Multiplier::of(double real, Rounding rounding) {
  require(std::isfinite(real), "its scales give the multiplier {}, which integer arithmetic cannot apply", real);
  if (real == 0) return {.rounding = rounding};
  const auto mantissaAt = [real](int shift) { return std::llround(std::ldexp(real, 31 - shift)); };
  int shift = std::ilogb(real) + 1;
  if (mantissaAt(shift) > INT32_MAX) ++shift;
  // Any 32-bit number times so small a multiplier rounds to zero.
  if (shift < -31) return {.rounding = rounding};
  // Converters give a tensor that is always zero a tiny scale. LiteRT then shifts by more bits than a number has, of
  // which x86 and Arm count the low five.
  return {static_cast<int32_t>(mantissaAt(shift)), shift > 0 ? shift % 32 : shift, rounding, real};
}

int32_t multiplyInOneStep(int64_t x, const Multiplier& multiplier) {
  double product = 0;
  if (multiplier.rounding == Rounding::Once)
    product = static_cast<double>(shiftWithTiesUpward(x * multiplier.mantissa, 31 - multiplier.shift));
  else if (multiplier.rounding == Rounding::Float32)
    product = std::nearbyint(static_cast<float>(x) * static_cast<float>(multiplier.real));
  else
    product = std::round(static_cast<double>(x) * multiplier.real);
  return static_cast<int32_t>(std::clamp(product, -0x1p30, 0x1p30));
}

}  // namespace flatlens

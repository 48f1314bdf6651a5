#include "core/kernels/math/requantize.h"

#include <cmath>

#include "core/base/error.h"

namespace flatlens {

Multiplier Multiplier::of(double real) {
  require(std::abs(real) < 0x1p30, "its scales give the multiplier {}, which integer arithmetic cannot apply", real);
  int shift = 0;
  auto mantissa = static_cast<int64_t>(std::round(std::frexp(real, &shift) * 0x1p31));
  if (mantissa == int64_t{1} << 31) {
    mantissa /= 2;
    ++shift;
  }
  if (shift < -31) return {};
  return {static_cast<int32_t>(mantissa), shift};
}

}  // namespace flatlens

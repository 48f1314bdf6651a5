#pragma once

#include <cstdint>

#include "core/kernels/requantize.h"

// Functions that quantized kernels evaluate in fixed point. Qm.n has m integer bits and n fractional ones.
namespace flatlens {

/// exp(x) in Q0.31 of x <= 0 in Q5.26.
int32_t fixedExp(int32_t x);

/// log(x) in Q5.26 of x >= 1 in Q12.19.
int32_t fixedLog(int32_t x);

/// 1 / x for x > 0, as a multiplier.
Multiplier fixedReciprocal(int32_t x);

/// 1 / sqrt(x) as a multiplier that is not normalised. Anything below 1 counts as 1.
Multiplier fixedInverseSqrt(int32_t x);

/// The sigmoid and tanh in Q0.31 of x in Q4.27.
int32_t wideFixedSigmoid(int32_t x);
int32_t wideFixedTanh(int32_t x);

/// The sigmoid in Q0.15 of x in Q3.12.
int16_t fixedSigmoid(int16_t x);

/// tanh in Q0.15 of an x that has from 0 to 6 integer bits.
using FixedTanh = int16_t (*)(int16_t x);
FixedTanh fixedTanh(int integerBits);

}  // namespace flatlens

#pragma once

#include "core/kernels/simd/vector_math.h"

// Functions of expf with the same bits as the scalar ones.
namespace flatlens::simd {
namespace {

using Doubles = double __attribute__((vector_size(8 * lanes)));
using Longs = int64_t __attribute__((vector_size(8 * lanes)));

inline bool anyLane(Ints mask) { return largestLane(mask & 1) != 0; }

/// The C library's expf is within 2^-33 of the truth before it rounds. This is closer still, so both round alike
/// unless the truth lies that near to halfway. Those lanes, and those outside the normal range, ask the library.
[[gnu::always_inline]] inline Floats exponentials(Floats x) {
  const Doubles wide = __builtin_convertvector(x, Doubles), whole = wide * 0x1.71547652b82fep0 + 0x1.8p52;
  const Doubles rest = wide - (whole - 0x1.8p52) * 0x1.62e42fefa39efp-1, square = rest * rest;
  const Doubles even = (((square * (1.0 / 40320) + 1.0 / 720) * square + 1.0 / 24) * square + 0.5) * square + 1;
  const Doubles odd = (((square * (1.0 / 362880) + 1.0 / 5040) * square + 1.0 / 120) * square + 1.0 / 6) * square + 1;
  const Longs bits = reinterpret_cast<Longs>(even + odd * rest) + (reinterpret_cast<Longs>(whole) << 52);
  const Ints fromHalfway = (__builtin_convertvector(bits, Ints) & 0x1FFFFFFF) - 0x10000000;
  const Ints vanishes = x < -104,
             isSure = (x > -87) & (x < 88) & ((fromHalfway > 0x140000) | (fromHalfway < -0x140000));
  Floats result = vanishes ? Floats{} : __builtin_convertvector(reinterpret_cast<Doubles>(bits), Floats);
  if (const Ints asks = ~(vanishes | isSure); anyLane(asks))
    for (int lane = 0; lane < lanes; ++lane)
      if (asks[lane] != 0) result[lane] = __builtin_expf(x[lane]);
  return result;
}

inline void softmaxRow(const uint8_t* input, uint8_t* output, int64_t length, float beta) {
  constexpr float lowest = -0x1.fffffep127F;
  const int64_t whole = length / lanes * lanes;
  Floats maxima = splat(lowest);
  for (int64_t i = 0; i < whole; i += lanes) maxima = larger(maxima, load<Floats>(input + 4 * i));
  float maximum = lowest, sum = 0;
  for (int lane = 0; lane < lanes; ++lane) maximum = larger(maximum, maxima[lane]);
  for (int64_t i = whole; i < length; ++i) maximum = larger(maximum, load<float>(input + 4 * i));
  // Masked scores give zeros, which need neither adding nor dividing.
  int64_t end = 0;
  for (int64_t i = 0; i < length; i += lanes) {
    const Floats x = (asFloats(loadWords(input + 4 * i, length - i)) - maximum) * beta;
    const bool counts = anyLane(~(x < -104));
    storeWords(output + 4 * i, counts ? asBits(exponentials(x)) : Ints{}, length - i);
    if (counts) end = smaller(i + lanes, length);
  }
  for (int64_t i = 0; i < end; ++i) sum += load<float>(output + 4 * i);
  for (int64_t i = 0; i < (sum > 0 ? end : length); i += lanes)
    storeWords(output + 4 * i, asBits(asFloats(loadWords(output + 4 * i, length - i)) / sum), length - i);
}

inline void sigmoidOfFloats(const uint8_t* input, uint8_t* output, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats x = asFloats(loadWords(input + 4 * i, count - i)), power = exponentials(x < -9 ? x : -x);
    storeWords(output + 4 * i, asBits(x > 16.619047F ? splat(1.0F) : x < -9 ? power : 1 / (1 + power)), count - i);
  }
}

}  // namespace
}  // namespace flatlens::simd

#pragma once

#include "core/kernels/simd/vector_math.h"

// Functions of expf with the same bits as the scalar ones.
namespace flatlens::simd {
namespace {

using Longs = int64_t __attribute__((vector_size(4 * lanes)));
using HalfFloats = float __attribute__((vector_size(2 * lanes)));
using HalfInts = int32_t __attribute__((vector_size(2 * lanes)));

template <int from, typename Vector>
[[gnu::always_inline]] inline auto halfOf(Vector x) {
  constexpr int i = from;
  if constexpr (sizeof(Vector) == 16)
    return __builtin_shufflevector(x, x, i, i + 1);
  else if constexpr (sizeof(Vector) == 32)
    return __builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3);
  else
    return __builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7);
}

template <typename Half>
[[gnu::always_inline]] inline auto joined(Half a, Half b) {
  if constexpr (sizeof(Half) == 8)
    return __builtin_shufflevector(a, b, 0, 1, 2, 3);
  else if constexpr (sizeof(Half) == 16)
    return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
  else
    return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

[[gnu::noinline]] inline Floats askLibrary(Floats x, Ints asks, Floats others) {
  do {
    const int32_t lane = largestLane(asks & laneNumbers());
    others = laneNumbers() == lane ? splat(__builtin_expf(x[lane])) : others;
    asks &= laneNumbers() != lane;
  } while (anyLane(asks));
  return others;
}

[[gnu::always_inline]] inline Longs bitsOfExponentials(HalfFloats x) {
  const auto all = [](double value) { return value - Doubles{}; };
  const Doubles wide = __builtin_convertvector(x, Doubles);
  const Doubles whole = multiplyAdd(wide, all(0x1.71547652b82fep0), all(0x1.8p52));
  const Doubles rest = multiplyAdd(0x1.8p52 - whole, all(0x1.62e42fefa39efp-1), wide), square = rest * rest;
  const auto series = [&](double a, double b, double c, double d) {
    return multiplyAdd(
        multiplyAdd(multiplyAdd(multiplyAdd(all(1 / a), square, all(1 / b)), square, all(1 / c)), square, all(1 / d)),
        square, all(1));
  };
  const Doubles power = multiplyAdd(series(362880, 5040, 120, 6), rest, series(40320, 720, 24, 2));
  return reinterpret_cast<Longs>(power) + (reinterpret_cast<Longs>(whole) << 52);
}

/// The C library's expf is within 2^-33 of the truth before it rounds. This is closer still, so both round alike
/// unless the truth lies that near to halfway. Those lanes, and those outside the normal range, ask the library.
[[gnu::always_inline]] inline Floats exponentials(Floats x) {
  const Longs low = bitsOfExponentials(halfOf<0>(x)), high = bitsOfExponentials(halfOf<lanes / 2>(x));
  const auto rounded = [](Longs bits) { return __builtin_convertvector(reinterpret_cast<Doubles>(bits), HalfFloats); };
  const Ints lastBits = joined(__builtin_convertvector(low, HalfInts), __builtin_convertvector(high, HalfInts));
  const Ints vanishes = x < -104, isNearHalfway = ((lastBits - (0x10000000 - 0x140000)) & 0x1FFFFFFF) <= 0x280000;
  Floats result = vanishes ? Floats{} : joined(rounded(low), rounded(high));
  if (const Ints asks = ~vanishes & (isNearHalfway | ~((x > -87) & (x < 88))); anyLane(asks)) [[unlikely]]
    result = askLibrary(x, asks, result);
  return result;
}

inline float largestMagnitude(const uint8_t* floats, int64_t count) {
  Ints largest[2] = {};
  int64_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes)
    FLATLENS_UNROLLED for (int k = 0; k < 2; ++k) largest[k] =
        larger(largest[k], load<Ints>(floats + 4 * (i + k * lanes)) & INT32_MAX);
  for (; i < count; i += lanes) largest[0] = larger(largest[0], loadWords(floats + 4 * i, count - i) & INT32_MAX);
  return asFloats(splat(largestLane(larger(largest[0], largest[1]))))[0];
}

inline int64_t unmaskedLength(const uint8_t* floats, int64_t length, float cutoff) {
  int64_t end = length;
  while (end >= lanes && !anyLane(~(load<Floats>(floats + 4 * (end - lanes)) <= cutoff))) end -= lanes;
  while (end > 0 && load<float>(floats + 4 * (end - 1)) <= cutoff) --end;
  for (int64_t i = end; i-- > 0;)
    if (load<float>(floats + 4 * i) >= 0) return end;
  return length;
}

/// Gives the length up to the last that may not be 0.
inline int64_t exponentialsOfRow(const uint8_t* input, uint8_t* output, int64_t length, float beta) {
  constexpr float lowest = -0x1.fffffep127F;
  const int64_t whole = length / lanes * lanes;
  Floats maxima = splat(lowest);
  for (int64_t i = 0; i < whole; i += lanes) maxima = larger(maxima, load<Floats>(input + 4 * i));
  // Turning the negative ones over orders floats as their bits.
  const auto ordered = [](Ints bits) { return bits ^ (bits >> 31 & INT32_MAX); };
  float maximum = asFloats(ordered(splat(largestLane(ordered(asBits(maxima))))))[0];
  for (int64_t i = whole; i < length; ++i) maximum = larger(maximum, load<float>(input + 4 * i));
  int64_t end = 0;
  for (int64_t i = 0; i < length; i += lanes) {
    const Floats x = (asFloats(loadWords(input + 4 * i, length - i)) - maximum) * beta;
    const bool counts = anyLane(~(x < -104));
    storeWords(output + 4 * i, counts ? asBits(exponentials(x)) : Ints{}, length - i);
    if (counts) end = smaller(i + lanes, length);
  }
  return end;
}

/// Each sum waits for its last addition, so several rows are added up side by side.
template <int rows>
void softmaxOfRows(const SoftmaxJob& job, int64_t first) {
  uint8_t* output = job.output + first * job.rowStep;
  int64_t end = 0;
  for (int r = 0; r < rows; ++r)
    end = larger(
        end, exponentialsOfRow(job.input + (first + r) * job.rowStep, output + r * job.rowStep, job.length, job.beta));
  float sums[rows] = {};
  for (int64_t i = 0; i < end; ++i)
    FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) sums[r] += load<float>(output + r * job.rowStep + 4 * i);
  for (int r = 0; r < rows; ++r, output += job.rowStep)
    for (int64_t i = 0; i < (sums[r] > 0 ? end : job.length); i += lanes)
      storeWords(output + 4 * i, asBits(asFloats(loadWords(output + 4 * i, job.length - i)) / sums[r]), job.length - i);
}

inline void softmaxRows(const SoftmaxJob& shared) {
  const SoftmaxJob job = shared;
  int64_t row = 0;
  for (; row + 3 <= job.rows; row += 3) softmaxOfRows<3>(job, row);
  for (; row < job.rows; ++row) softmaxOfRows<1>(job, row);
}

inline void sigmoidOfFloats(const uint8_t* input, uint8_t* output, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats x = asFloats(loadWords(input + 4 * i, count - i)), power = exponentials(x < -9 ? x : -x);
    storeWords(output + 4 * i, asBits(x > 16.619047F ? splat(1.0F) : x < -9 ? power : 1 / (1 + power)), count - i);
  }
}

}  // namespace
}  // namespace flatlens::simd

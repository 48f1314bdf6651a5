#pragma once

// Arithmetic on top of a target's vector layer; see all_routines.h.

#include "core/kernels/simd/routines.h"

// Loops over registers must be unrolled, or the compiler keeps the arrays in memory.
#define FLATLENS_UNROLLED _Pragma("GCC unroll 8")

namespace flatlens::simd {
namespace {

using Unsigneds = uint32_t __attribute__((vector_size(4 * lanes)));

template <typename T>
[[gnu::always_inline]] inline T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

inline Ints splat(int32_t value) { return value - Ints{}; }
inline Floats splat(float value) { return value - Floats{}; }
inline Floats asFloats(Ints bits) { return reinterpret_cast<Floats>(bits); }
inline Ints asBits(Floats value) { return reinterpret_cast<Ints>(value); }
inline Floats toFloats(Ints value) { return __builtin_convertvector(value, Floats); }
inline Ints truncated(Floats value) { return __builtin_convertvector(value, Ints); }

[[gnu::always_inline]] inline Ints laneNumbers() {
  constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(numbers);
}

template <int from, typename Vector>
[[gnu::always_inline]] inline Vector zipped(Vector a, Vector b) {
  constexpr int i = from, k = from + lanes;
  if constexpr (sizeof(Vector) == 16)
    return __builtin_shufflevector(a, b, i, k, i + 1, k + 1);
  else if constexpr (sizeof(Vector) == 32)
    return __builtin_shufflevector(a, b, i, k, i + 1, k + 1, i + 2, k + 2, i + 3, k + 3);
  else
    return __builtin_shufflevector(a, b, i, k, i + 1, k + 1, i + 2, k + 2, i + 3, k + 3, i + 4, k + 4, i + 5, k + 5,
                                   i + 6, k + 6, i + 7, k + 7);
}

/// Lane i of the result combines the lanes of vector i. Each round halves the lanes that a vector has.
template <typename Combine>
[[gnu::always_inline]] inline Ints foldEach(Ints (&vectors)[lanes], Combine combine) {
  FLATLENS_UNROLLED for (int half = lanes / 2; half > 0; half /= 2) FLATLENS_UNROLLED for (int i = 0; i < half; ++i)
      vectors[i] = combine(zipped<0>(vectors[i], vectors[i + half]), zipped<lanes / 2>(vectors[i], vectors[i + half]));
  return vectors[0];
}

/// As std::max and std::min: a NaN in `a` stays, one in `b` is passed over.
template <typename T>
T larger(T a, T b) {
  return a < b ? b : a;
}
template <typename T>
T smaller(T a, T b) {
  return b < a ? b : a;
}

/// Bytes as the numbers they hold. `signBit` is 128 for int8 and 0 for uint8.
inline Ints loadNumbers(const uint8_t* from, int64_t count, int32_t signBit) {
  return (loadBytes(from, count) ^ signBit) - signBit;
}
inline int32_t signBitOf(Element element) { return element == Element::Int8 ? 128 : 0; }

/// With ties to even, and limited far outside the range of a byte. A sum with 1.5 * 2^23 has no fraction.
[[gnu::always_inline]] inline Ints nearestWhole(Floats value) {
  return asBits(smaller(larger(value, splat(-1024.0F)), splat(1024.0F)) + 0x1.8p23F) - asBits(splat(0x1.8p23F));
}

/// `multiplyQuantized` in each lane.
struct Multipliers {
  [[gnu::always_inline]] explicit Multipliers(const int32_t* parameters)
      : mantissa(load<Ints>(parameters + Mantissa * lanes)),
        left(load<Ints>(parameters + LeftShift * lanes)),
        right(load<Unsigneds>(parameters + RightShift * lanes)) {}
  [[gnu::always_inline]] explicit Multipliers(Scale scale)
      : mantissa(splat(scale.mantissa)),
        left(splat(scale.left)),
        right(reinterpret_cast<Unsigneds>(splat(scale.right))) {}

  /// Rounding the magnitude, without a sign, sends ties away from zero and cannot overflow.
  [[gnu::always_inline]] Ints operator()(Ints value) const {
    const Ints high = highProducts(value << left, mantissa);
    const auto magnitude =
        reinterpret_cast<Ints>((reinterpret_cast<Unsigneds>(high < 0 ? -high : high) + half) >> right);
    return high < 0 ? -magnitude : magnitude;
  }

  /// For `Finish::rectified`, plus `zero`: exact where the product is positive, and not above `zero` elsewhere.
  [[gnu::always_inline]] Ints rectified(Ints value, int32_t zero) const {
    const auto shift = reinterpret_cast<Ints>(right - 1);
    return (halvedProducts(value, mantissa) + (splat(2 * zero + 1) << (shift - 1))) >> shift;
  }

  [[gnu::always_inline]] Ints once(Ints value) const {
    return (upperProducts(value, mantissa) + reinterpret_cast<Ints>(half >> 1)) >> reinterpret_cast<Ints>(right - 1);
  }

  [[gnu::always_inline]] Ints inFloat32(Ints value) const { return nearestWhole(toFloats(value) * asFloats(mantissa)); }

  Ints mantissa;
  Ints left;
  Unsigneds right;
  Unsigneds half = (Unsigneds{} + 1) << right >> 1;
};

[[gnu::always_inline]] inline void storeClamped(uint8_t* to, Floats value, const Finish& finish, int64_t count) {
  storeWords(to, asBits(smaller(larger(value, splat(finish.realMin)), splat(finish.realMax))), count);
}

[[gnu::always_inline]] inline void storeClamped(uint8_t* to, Ints value, const Finish& finish, int64_t count) {
  storeBytes(to, smaller(larger(value, splat(finish.min - finish.zero)), splat(finish.max - finish.zero)) + finish.zero,
             count);
}

}  // namespace
}  // namespace flatlens::simd

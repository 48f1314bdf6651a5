#pragma once

// The vector layer in the compiler's own vector types, which become NEON on Arm and SSE2 on x86-64.
// See all_routines.h for what a layer defines.

#include <cstdint>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace flatlens::simd {
namespace {

constexpr int lanes = 4;
constexpr int panelVectors = 2;
constexpr int tileSums = 8;
#ifdef __ARM_FEATURE_DOTPROD
constexpr bool hasQuads = true;
#else
constexpr bool hasQuads = false;
#endif
constexpr bool hasSignedQuads = hasQuads;
using Ints = int32_t __attribute__((vector_size(4 * lanes)));
using Floats = float __attribute__((vector_size(4 * lanes)));

inline Ints loadWords(const uint8_t* from, int64_t count) {
  Ints value{};
  if (count >= lanes)
    __builtin_memcpy(&value, from, sizeof value);
  else
    __builtin_memcpy(&value, from, 4 * count);
  return value;
}

inline void storeWords(uint8_t* to, Ints value, int64_t count) {
  if (count >= lanes)
    __builtin_memcpy(to, &value, sizeof value);
  else
    __builtin_memcpy(to, &value, 4 * count);
}

using SixteenBytes = uint8_t __attribute__((vector_size(16)));
using EightShorts = int16_t __attribute__((vector_size(16)));

inline EightShorts widenedBytes(uint64_t bytes) {
  using TwoLongs = uint64_t __attribute__((vector_size(16)));
  return reinterpret_cast<EightShorts>(__builtin_shufflevector(reinterpret_cast<SixteenBytes>(TwoLongs{bytes, 0}),
                                                               SixteenBytes{}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                                               6, 22, 7, 23));
}

inline Ints loadBytes(const uint8_t* from, int64_t count) {
  uint32_t bytes = 0;
  if (count >= lanes)
    __builtin_memcpy(&bytes, from, lanes);
  else
    while (count-- > 0) bytes = bytes << 8 | from[count];
  return reinterpret_cast<Ints>(__builtin_shufflevector(widenedBytes(bytes), EightShorts{}, 0, 8, 1, 9, 2, 10, 3, 11));
}

inline void storeBytes(uint8_t* to, Ints value, int64_t count) {
  const Ints low = value & 0xff;
  uint32_t bytes = low[0] | low[1] << 8 | low[2] << 16 | low[3] << 24;
  if (count >= lanes)
    __builtin_memcpy(to, &bytes, lanes);
  else
    for (int64_t i = 0; i < count; ++i, bytes >>= 8) to[i] = static_cast<uint8_t>(bytes);
}

inline Ints packBytes(Ints a, Ints b, Ints c, Ints d) {
#if defined(__aarch64__)
  return reinterpret_cast<Ints>(
      vqmovn_high_s16(vqmovn_s16(vqmovn_high_s32(vqmovn_s32(a), b)), vqmovn_high_s32(vqmovn_s32(c), d)));
#elif defined(__SSE2__)
  return reinterpret_cast<Ints>(
      __builtin_ia32_packsswb128(__builtin_ia32_packssdw128(a, b), __builtin_ia32_packssdw128(c, d)));
#else
  const auto word = [](Ints value) {
    const Ints low = (value < -128 ? -128 : value > 127 ? 127 : value) & 0xff;
    return low[0] | low[1] << 8 | low[2] << 16 | low[3] << 24;
  };
  return Ints{word(a), word(b), word(c), word(d)};
#endif
}

template <int first, int quarters>
void storeQuarters(uint8_t* to, Ints bytes, int64_t count) {
  const uint8_t* from = reinterpret_cast<const uint8_t*>(&bytes) + first * lanes;
  if (count >= quarters * lanes)
    __builtin_memcpy(to, from, quarters * lanes);
  else
    __builtin_memcpy(to, from, count);
}

inline Ints loadBytePairs(const uint8_t* from) {
  uint64_t bytes = 0;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return reinterpret_cast<Ints>(widenedBytes(bytes));
}

// Compilers do not find the single instructions for these two.
inline Ints addPairProducts(Ints sum, Ints inputs, Ints weights) {
#if defined(__aarch64__)
  const auto a = reinterpret_cast<int16x8_t>(inputs);
  const auto b = reinterpret_cast<int16x8_t>(weights);
  return sum + vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#elif defined(__SSE2__)
  return sum + __builtin_ia32_pmaddwd128(reinterpret_cast<EightShorts>(inputs), reinterpret_cast<EightShorts>(weights));
#else
  return sum + (inputs << 16 >> 16) * (weights << 16 >> 16) + (inputs >> 16) * (weights >> 16);
#endif
}

#ifdef __ARM_FEATURE_DOTPROD
inline Ints addQuadProducts(Ints sum, Ints inputs, Ints weights) {
  return vdotq_s32(sum, reinterpret_cast<int8x16_t>(inputs), reinterpret_cast<int8x16_t>(weights));
}

inline Ints packGroups(Ints a, Ints b, Ints c, Ints d) { return packBytes(a, b, c, d); }

inline void zipBytes(Ints (&rows)[4]) {
  const auto row = [&](int i) { return reinterpret_cast<int8x16_t>(rows[i]); };
  const int8x16x2_t upper = vzipq_s8(row(0), row(1)), lower = vzipq_s8(row(2), row(3));
  for (int half = 0; half < 2; ++half) {
    const int16x8x2_t words = vzipq_s16(vreinterpretq_s16_s8(upper.val[half]), vreinterpretq_s16_s8(lower.val[half]));
    rows[2 * half] = vreinterpretq_s32_s16(words.val[0]);
    rows[2 * half + 1] = vreinterpretq_s32_s16(words.val[1]);
  }
}
#endif

inline Ints highProducts(Ints a, Ints b) {
#ifdef __aarch64__
  return vqrdmulhq_s32(a, b);
#else
  const auto lane = [&](int i) { return static_cast<int32_t>((int64_t{a[i]} * b[i] + (1 << 30)) >> 31); };
  return Ints{lane(0), lane(1), lane(2), lane(3)};
#endif
}

inline Ints halvedProducts(Ints a, Ints b) { return highProducts(a, b) >> 1; }

inline Ints upperProducts(Ints a, Ints b) {
#ifdef __aarch64__
  return vqdmulhq_s32(a, b) >> 1;
#else
  const auto lane = [&](int i) { return static_cast<int32_t>(int64_t{a[i]} * b[i] >> 32); };
  return Ints{lane(0), lane(1), lane(2), lane(3)};
#endif
}

inline Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) {
  const auto lane = [&](int i) { return __builtin_fmaf(a[i], b[i], c[i]); };
  return Floats{lane(0), lane(1), lane(2), lane(3)};
}

inline Floats multiplyAdd(Floats a, Floats b, Floats c) {
#ifdef __aarch64__
  return vfmaq_f32(c, a, b);
#else
  using Doubles = double __attribute__((vector_size(8 * lanes)));
  return __builtin_convertvector(
      __builtin_convertvector(a, Doubles) * __builtin_convertvector(b, Doubles) + __builtin_convertvector(c, Doubles),
      Floats);
#endif
}

inline Floats squareRoots(Floats x) {
  return Floats{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}

inline Floats lookUp(const float (&table)[16], Ints index) {
  index &= 15;
  return Floats{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

inline Floats gatheredLanes(Floats values, uint32_t chosen) {
  Floats first{};
  for (uint32_t lane = 0, place = 0; lane < lanes; place += chosen >> lane++ & 1) first[place] = values[lane];
  return first;
}

inline Floats scatteredLanes(Floats first, uint32_t chosen, Floats others) {
  const Ints bits = static_cast<int32_t>(chosen) >> Ints{0, 1, 2, 3} & 1;
  const Floats spread{first[0], first[bits[0]], first[bits[0] + bits[1]], first[bits[0] + bits[1] + bits[2]]};
  return bits != 0 ? spread : others;
}

inline int32_t largestLane(Ints value) {
  int32_t best = value[0];
  for (int i = 1; i < lanes; ++i) best = value[i] > best ? value[i] : best;
  return best;
}

inline uint32_t laneBits(Ints mask) {
  const Ints bits = mask & Ints{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
}

}  // namespace
}  // namespace flatlens::simd

// The vector layer for AVX2. See all_routines.h for what a layer defines.
#ifdef __x86_64__

#include <cstdint>

#include <immintrin.h>

namespace flatlens::simd {
namespace {

constexpr int lanes = 8;
constexpr int panelVectors = 2;
constexpr int tileSums = 12;
constexpr bool hasQuads = false;
constexpr bool hasSignedQuads = false;
using Ints = int32_t __attribute__((vector_size(4 * lanes)));
using Floats = float __attribute__((vector_size(4 * lanes)));

__m256i native(Ints value) { return reinterpret_cast<__m256i>(value); }
Ints ints(__m256i value) { return reinterpret_cast<Ints>(value); }

Ints loadWords(const uint8_t* from, int64_t count) {
  if (count >= lanes) return ints(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
  const Ints wanted = Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int32_t>(count);
  return ints(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), native(wanted)));
}

/// Fewer than eight bytes.
void storeFew(uint8_t* to, uint64_t bytes, int64_t count) {
  for (int64_t i = 0; i < count; ++i, bytes >>= 8) to[i] = static_cast<uint8_t>(bytes);
}

void storeWords(uint8_t* to, Ints value, int64_t count) {
  if (count >= lanes) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), native(value));
  const Ints wanted = Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int32_t>(count);
  _mm256_maskstore_epi32(reinterpret_cast<int*>(to), native(wanted), native(value));
}

Ints loadBytes(const uint8_t* from, int64_t count) {
  if (count >= lanes) return ints(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  int64_t bytes = 0;
  while (count-- > 0) bytes = bytes << 8 | from[count];
  return ints(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)));
}

void storeBytes(uint8_t* to, Ints value, int64_t count) {
  const __m256i lowBytes = _mm256_shuffle_epi8(native(value), _mm256_set1_epi32(0x0c080400));
  const __m128i bytes = _mm_unpacklo_epi32(_mm256_castsi256_si128(lowBytes), _mm256_extracti128_si256(lowBytes, 1));
  if (count >= lanes) return _mm_storeu_si64(to, bytes);
  storeFew(to, _mm_cvtsi128_si64(bytes), count);
}

Ints packBytes(Ints a, Ints b, Ints c, Ints d) {
  const __m256i bytes =
      _mm256_packs_epi16(_mm256_packs_epi32(native(a), native(b)), _mm256_packs_epi32(native(c), native(d)));
  return ints(_mm256_permutevar8x32_epi32(bytes, native(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
}

template <int first, int quarters>
void storeQuarters(uint8_t* to, Ints bytes, int64_t count) {
  if constexpr (quarters == 4) {
    if (count >= 4 * lanes) return storeWords(to, bytes, lanes);
  } else if constexpr (quarters == 2 && first % 2 == 0) {
    if (count >= 2 * lanes)
      return _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_extracti128_si256(native(bytes), first / 2));
  }
  const uint64_t quarter = native(bytes)[first];
  if (count < lanes) return storeFew(to, quarter, count);
  __builtin_memcpy(to, &quarter, sizeof quarter);
  if constexpr (quarters > 1) storeQuarters<first + 1, quarters - 1>(to + lanes, bytes, count - lanes);
}

Ints loadBytePairs(const uint8_t* from) {
  return ints(_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}

Ints addPairProducts(Ints sum, Ints inputs, Ints weights) {
  return sum + ints(_mm256_madd_epi16(native(inputs), native(weights)));
}

/// Rounded products of the even lanes, in 64 bits each.
__m256i evenProducts(Ints a, Ints b) { return _mm256_mul_epi32(native(a), native(b)) + _mm256_set1_epi64x(1 << 30); }
Ints oddLanes(Ints value) { return ints(_mm256_shuffle_epi32(native(value), 0xf5)); }

Ints highProducts(Ints a, Ints b) {
  const __m256i odd = evenProducts(oddLanes(a), oddLanes(b));
  return ints(_mm256_blend_epi32(_mm256_srli_epi64(evenProducts(a, b), 31), odd + odd, 0xaa));
}

Ints halvedProducts(Ints a, Ints b) {
  return ints(
      _mm256_blend_epi32(native(oddLanes(ints(evenProducts(a, b)))), evenProducts(oddLanes(a), oddLanes(b)), 0xaa));
}

Ints upperProducts(Ints a, Ints b) {
  const __m256i even = _mm256_mul_epi32(native(a), native(b));
  return ints(_mm256_blend_epi32(native(oddLanes(ints(even))),
                                 _mm256_mul_epi32(native(oddLanes(a)), native(oddLanes(b))), 0xaa));
}

Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
Floats multiplyAdd(Floats a, Floats b, Floats c) { return fusedMultiplyAdd(a, b, c); }
Floats squareRoots(Floats value) { return _mm256_sqrt_ps(value); }

Floats lookUp(const float (&table)[16], Ints index) {
  const auto from = [&](int first) { return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + first), native(index)); };
  return _mm256_blendv_ps(from(0), from(8), reinterpret_cast<Floats>(index << 28));
}

/// For each choice of lanes, where each lane of the result comes from. A negative one is not chosen.
struct LaneMoves {
  constexpr LaneMoves() {
    for (int chosen = 0; chosen < 1 << lanes; ++chosen)
      for (int8_t lane = 0, place = 0; lane < lanes; ++lane) {
        scattering[chosen][lane] = (chosen >> lane & 1) != 0 ? place : int8_t{-1};
        if ((chosen >> lane & 1) != 0) gathering[chosen][place++] = lane;
      }
  }

  int8_t gathering[1 << lanes][lanes] = {}, scattering[1 << lanes][lanes] = {};
};

constexpr LaneMoves laneMoves;

Floats gatheredLanes(Floats values, uint32_t chosen) {
  return _mm256_permutevar8x32_ps(values, _mm256_cvtepi8_epi32(_mm_loadu_si64(laneMoves.gathering[chosen])));
}

Floats scatteredLanes(Floats first, uint32_t chosen, Floats others) {
  const __m256i sources = _mm256_cvtepi8_epi32(_mm_loadu_si64(laneMoves.scattering[chosen]));
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(first, sources), others, _mm256_castsi256_ps(sources));
}

int32_t largestLane(Ints value) {
  __m128i best = _mm_max_epi32(_mm256_castsi256_si128(native(value)), _mm256_extracti128_si256(native(value), 1));
  best = _mm_max_epi32(best, _mm_shuffle_epi32(best, 0x4e));
  return _mm_cvtsi128_si32(_mm_max_epi32(best, _mm_shuffle_epi32(best, 0xb1)));
}

uint32_t laneBits(Ints mask) { return _mm256_movemask_ps(reinterpret_cast<Floats>(mask)); }

}  // namespace
}  // namespace flatlens::simd

#include "core/kernels/simd/all_routines.h"

constinit const flatlens::simd::Routines flatlens::simd::avx2Routines = routinesNamed("avx2");

#endif

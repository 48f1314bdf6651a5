// The vector layer for AVX-512 with VNNI. See all_routines.h for what a layer defines.
#ifdef __x86_64__

// GCC 12 takes the placeholder operands inside its own intrinsics for uninitialised variables (GCC bug 105593).
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <cstdint>

#include <immintrin.h>

namespace flatlens::simd {
namespace {

constexpr int lanes = 16;
constexpr int panelVectors = 4;
constexpr int tileSums = 24;
constexpr bool hasQuads = true;
constexpr bool hasSignedQuads = false;
using Ints = int32_t __attribute__((vector_size(4 * lanes)));
using Floats = float __attribute__((vector_size(4 * lanes)));

__m512i native(Ints value) { return reinterpret_cast<__m512i>(value); }
Ints ints(__m512i value) { return reinterpret_cast<Ints>(value); }
__mmask16 firstLanes(int64_t count) { return count >= lanes ? 0xffff : _bzhi_u32(0xffff, count); }

Ints loadWords(const uint8_t* from, int64_t count) { return ints(_mm512_maskz_loadu_epi32(firstLanes(count), from)); }
void storeWords(uint8_t* to, Ints value, int64_t count) {
  if (count >= lanes) return _mm512_storeu_epi32(to, native(value));
  _mm512_mask_storeu_epi32(to, firstLanes(count), native(value));
}

Ints loadBytes(const uint8_t* from, int64_t count) {
  if (count >= lanes) return ints(_mm512_cvtepu8_epi32(_mm_loadu_epi8(from)));
  return ints(_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(firstLanes(count), from)));
}

void storeBytes(uint8_t* to, Ints value, int64_t count) {
  _mm_mask_storeu_epi8(to, firstLanes(count), _mm512_cvtepi32_epi8(native(value)));
}

Ints packGroups(Ints a, Ints b, Ints c, Ints d) {
  return ints(_mm512_packs_epi16(_mm512_packs_epi32(native(a), native(b)), _mm512_packs_epi32(native(c), native(d))));
}

Ints packBytes(Ints a, Ints b, Ints c, Ints d) {
  return ints(_mm512_permutexvar_epi32(native(Ints{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}),
                                       native(packGroups(a, b, c, d))));
}

template <int first, int quarters>
void storeQuarters(uint8_t* to, Ints bytes, int64_t count) {
  const uint64_t wanted = _bzhi_u64(-1, count < 64 ? count : 64);
  if constexpr (quarters == 1)
    _mm_mask_storeu_epi8(to, wanted, _mm512_extracti32x4_epi32(native(bytes), first));
  else if constexpr (quarters == 2)
    _mm256_mask_storeu_epi8(to, wanted, _mm512_extracti32x8_epi32(native(bytes), first / 2));
  else
    _mm512_mask_storeu_epi8(to, wanted, native(bytes));
}

void zipBytes(Ints (&rows)[4]) {
  const __m512i a = native(rows[0]), b = native(rows[1]), c = native(rows[2]), d = native(rows[3]);
  const __m512i low[] = {_mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d)};
  const __m512i high[] = {_mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d)};
  rows[0] = ints(_mm512_unpacklo_epi16(low[0], low[1]));
  rows[1] = ints(_mm512_unpackhi_epi16(low[0], low[1]));
  rows[2] = ints(_mm512_unpacklo_epi16(high[0], high[1]));
  rows[3] = ints(_mm512_unpackhi_epi16(high[0], high[1]));
}

Ints loadBytePairs(const uint8_t* from) { return ints(_mm512_cvtepu8_epi16(_mm256_loadu_epi8(from))); }

// GCC 12 copies the sum between registers around these instructions' intrinsics, and spills a full tile.
Ints addPairProducts(Ints sum, Ints inputs, Ints weights) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
  return sum;
}

Ints addQuadProducts(Ints sum, Ints inputs, Ints weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
  return sum;
}

Floats timesNumberAt(const uint8_t* number, Floats factors) {
  Floats product;
  asm("vmulps %2%{1to16%}, %1, %0" : "=v"(product) : "v"(factors), "m"(*reinterpret_cast<const uint8_t(*)[4]>(number)));
  return product;
}

/// Rounded products of the even lanes, in 64 bits each.
__m512i evenProducts(Ints a, Ints b) { return _mm512_mul_epi32(native(a), native(b)) + _mm512_set1_epi64(1 << 30); }
Ints oddLanes(Ints value) { return ints(_mm512_shuffle_epi32(native(value), _MM_PERM_DDBB)); }

Ints highProducts(Ints a, Ints b) {
  const __m512i odd = evenProducts(oddLanes(a), oddLanes(b));
  return ints(_mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(evenProducts(a, b), 31), odd + odd));
}

Ints halvedProducts(Ints a, Ints b) {
  return ints(
      _mm512_mask_shuffle_epi32(evenProducts(oddLanes(a), oddLanes(b)), 0x5555, evenProducts(a, b), _MM_PERM_DDBB));
}

Ints upperProducts(Ints a, Ints b) {
  const __m512i odd = _mm512_mul_epi32(native(oddLanes(a)), native(oddLanes(b)));
  return ints(_mm512_mask_shuffle_epi32(odd, 0x5555, _mm512_mul_epi32(native(a), native(b)), _MM_PERM_DDBB));
}

Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
Floats multiplyAdd(Floats a, Floats b, Floats c) { return fusedMultiplyAdd(a, b, c); }
Floats squareRoots(Floats value) { return _mm512_sqrt_ps(value); }

Floats lookUp(const float (&table)[16], Ints index) {
  return _mm512_permutexvar_ps(native(index), _mm512_loadu_ps(table));
}

Floats gatheredLanes(Floats values, uint32_t chosen) { return _mm512_mask_compress_ps(values, chosen, values); }
Floats scatteredLanes(Floats first, uint32_t chosen, Floats others) {
  return _mm512_mask_expand_ps(others, chosen, first);
}

int32_t largestLane(Ints value) { return _mm512_reduce_max_epi32(native(value)); }
uint32_t laneBits(Ints mask) { return _mm512_movepi32_mask(native(mask)); }

}  // namespace
}  // namespace flatlens::simd

#include "core/kernels/simd/all_routines.h"

constinit const flatlens::simd::Routines flatlens::simd::avx512Routines = routinesNamed("avx512");

#endif

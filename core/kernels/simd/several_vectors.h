#pragma once

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

/// Vectors that take each step together. In a long formula, the processor then has other work while a step waits.
template <int size>
struct Several {
  Floats vectors[size];

  template <typename Make>
  [[gnu::always_inline]] static Several of(Make make) {
    Several result;
    FLATLENS_UNROLLED for (int k = 0; k < size; ++k) result.vectors[k] = make(k);
    return result;
  }
  [[gnu::always_inline]] static Several at(const uint8_t* from, int64_t count = lanes) {
    return of([&](int k) FLATLENS_INLINED { return asFloats(loadWords(from + k * sizeof(Floats), count)); });
  }

  [[gnu::always_inline]] Floats operator[](int k) const { return vectors[k]; }

  // The other operands may be numbers.
  [[gnu::always_inline]] Several operator+(const auto& b) const {
    return of([&](int k) FLATLENS_INLINED { return vectors[k] + part(b, k); });
  }
  [[gnu::always_inline]] Several operator-(const auto& b) const {
    return of([&](int k) FLATLENS_INLINED { return vectors[k] - part(b, k); });
  }
  [[gnu::always_inline]] Several operator*(const auto& b) const {
    return of([&](int k) FLATLENS_INLINED { return vectors[k] * part(b, k); });
  }
  [[gnu::always_inline]] Several operator/(const auto& b) const {
    return of([&](int k) FLATLENS_INLINED { return vectors[k] / part(b, k); });
  }

  [[gnu::always_inline]] static Floats part(const Several& operand, int k) { return operand[k]; }
  [[gnu::always_inline]] static Floats part(float operand, int /*k*/) { return splat(operand); }
};

template <int size>
[[gnu::always_inline]] inline Several<size> multiplyAdd(const Several<size>& a, const auto& b, const auto& c) {
  return Several<size>::of([&](int k) FLATLENS_INLINED { return multiplyAdd(a[k], a.part(b, k), a.part(c, k)); });
}

/// As many as the registers have room for.
using Group = Several<panelVectors>;
constexpr int64_t groupLanes = int64_t{panelVectors} * lanes;

/// Gives `step` the start and the values of each whole group, and then those of each further vector with its count.
template <typename Step>
[[gnu::always_inline]] inline void forGroups(const uint8_t* floats, int64_t length, Step step) {
  int64_t at = 0;
  for (; at + groupLanes <= length; at += groupLanes) step(at, Group::at(floats + 4 * at), lanes);
  for (; at < length; at += lanes)
    step(at, Several<1>::at(floats + 4 * at, length - at), smaller<int64_t>(length - at, lanes));
}

}  // namespace
}  // namespace flatlens::simd

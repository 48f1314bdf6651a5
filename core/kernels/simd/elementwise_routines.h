#pragma once

// Element-wise operators and ARG_MAX, over neighbouring elements in the lanes.

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

template <int bytes, typename Combine>
[[gnu::always_inline]] inline void combineVectors(const BinaryJob& job, Combine combine) {
  for (int64_t run = 0; run < job.runs; ++run) {
    const uint8_t* operands[] = {job.operands[0] + run * job.runSteps[0], job.operands[1] + run * job.runSteps[1]};
    uint8_t* output = job.output + run * job.count * bytes;
    const auto operand = [&](int which, int64_t at, int64_t count) {
      const uint8_t* from = operands[which];
      if (job.stretched[which]) return splat(bytes == 4 ? load<int32_t>(from) : *from);
      return bytes == 4 ? loadWords(from + 4 * at, count) : loadBytes(from + at, count);
    };
    const auto step = [&](int64_t at, int64_t count) {
      storeClamped(output + at * bytes, combine(operand(0, at, count), operand(1, at, count)), job.finish, count);
    };
    int64_t at = 0;
    for (; at + lanes <= job.count; at += lanes) step(at, lanes);
    if (at < job.count) step(at, job.count - at);
  }
}

[[gnu::flatten]] inline void combineFloats(const BinaryJob job) {
  const auto by = [&](auto combine) {
    combineVectors<4>(job, [&](Ints first, Ints second) { return combine(asFloats(first), asFloats(second)); });
  };
  switch (job.operation) {
    case Binary::Add: return by([](Floats a, Floats b) { return a + b; });
    case Binary::Sub: return by([](Floats a, Floats b) { return a - b; });
    case Binary::Mul: return by([](Floats a, Floats b) { return a * b; });
    case Binary::Div: return by([](Floats a, Floats b) { return a / b; });
    case Binary::SquaredDifference: return by([](Floats a, Floats b) { return (a - b) * (a - b); });
    default: return by([](Floats a, Floats b) { return a >= 0 ? a : a * b; });
  }
}

[[gnu::flatten]] inline void combineBytes(const BinaryJob job) {
  const int32_t signBit = signBitOf(job.element);
  const Multipliers scaleA(job.scales[0]);
  const Multipliers scaleB(job.scales[1]);
  const Multipliers scaleResult(job.outputScale);
  combineVectors<1>(job, [&](Ints first, Ints second) {
    const Ints a = (first ^ signBit) - (signBit + job.zeros[0]);
    const Ints b = (second ^ signBit) - (signBit + job.zeros[1]);
    if (job.operation == Binary::WeightedSum)
      return (a * scaleA.mantissa + b * scaleB.mantissa + reinterpret_cast<Ints>(scaleResult.half)) >>
             job.outputScale.right;
    if (job.finish.scaling == Scaling::Float32) return scaleResult.inFloat32(a * b);
    if (job.finish.scaling == Scaling::Once) return scaleResult.once(a * b);
    if (job.operation == Binary::Mul) return scaleResult(a * b);
    if (job.operation == Binary::Prelu) return a >= 0 ? scaleA(a) : scaleResult(a * b);
    return scaleResult(job.operation == Binary::Add ? scaleA(a) + scaleB(b) : scaleA(a) - scaleB(b));
  });
}

inline void combineElements(const BinaryJob& job) {
  job.element == Element::Float ? combineFloats(job) : combineBytes(job);
}

inline void quantizeFloats(const QuantizeJob& shared) {
  const QuantizeJob job = shared;
  if (job.finish.scaling == Scaling::Float32) {
    const float inverse = 1 / job.scale;
    for (int64_t at = 0; at < job.count; at += lanes) {
      const Floats steps = asFloats(loadWords(job.input + 4 * at, job.count - at)) * inverse;
      storeClamped(job.output + at, nearestWhole(steps >= -__builtin_inff() ? steps : Floats{}), job.finish,
                   job.count - at);
    }
    return;
  }
  for (int64_t at = 0; at < job.count; at += lanes) {
    const Floats steps = asFloats(loadWords(job.input + 4 * at, job.count - at)) / job.scale;
    // The limits lie far outside the range of a byte. NaN passes them, and then counts as zero steps.
    const Floats limited = smaller(larger(steps, splat(-1024.0F)), splat(1024.0F));
    const Floats finite = limited >= -1024 ? limited : Floats{};
    const Ints whole = truncated(finite);
    const Floats rest = finite - toFloats(whole);
    // A true comparison is -1.
    storeClamped(job.output + at, whole - (rest >= 0.5F) + (rest <= -0.5F), job.finish, job.count - at);
  }
}

/// A key has the value above the index counted downwards, so the largest key is the first largest value.
inline void findLargestBytes(const ArgMaxJob& shared) {
  const ArgMaxJob job = shared;
  constexpr int32_t lastIndex = (1 << 23) - 1;
  const auto keys = [&](const uint8_t* from, int64_t count, Ints indices) {
    return (loadBytes(from, count) ^ job.flip) << 23 | (lastIndex - indices);
  };
  for (int64_t first = 0; first < job.outer && job.inner == 1; first += lanes) {
    Ints best[lanes] = {};
    for (int32_t k = 0; k < job.depth; k += lanes) {
      const Ints indices = laneNumbers() + k, isInside = indices < static_cast<int32_t>(job.depth);
      _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) best[i] = larger(
          best[i],
          isInside & keys(job.input + smaller(first + i, job.outer - 1) * job.depth + k, job.depth - k, indices));
    }
    storeWords(reinterpret_cast<uint8_t*>(job.indices + first), ~foldEach(best, larger<Ints>) & lastIndex,
               job.outer - first);
  }
  for (int64_t outer = 0; outer < job.outer && job.inner > 1; ++outer) {
    const uint8_t* values = job.input + outer * job.depth * job.inner;
    for (int64_t i = 0; i < job.inner; i += lanes) {
      Ints best{};
      for (int32_t k = 0; k < job.depth; ++k)
        best = larger(best, keys(values + k * job.inner + i, job.inner - i, splat(k)));
      storeWords(reinterpret_cast<uint8_t*>(job.indices + outer * job.inner + i), ~best & lastIndex, job.inner - i);
    }
  }
}

}  // namespace
}  // namespace flatlens::simd

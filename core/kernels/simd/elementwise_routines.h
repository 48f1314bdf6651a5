#pragma once

// Element-wise operators and ARG_MAX, over neighbouring elements in the lanes.

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

/// Calls `step` for each run, with a function for each operand that reads `count` elements at an index.
template <int bytes, bool mayStretch = true, typename Step>
[[gnu::always_inline]] inline void forRuns(const BinaryJob& job, Step step) {
  for (int64_t run = 0; run < job.runs; ++run) {
    const auto reader = [&](int which) FLATLENS_INLINED {
      return [from = job.operands[which] + run * job.runSteps[which], stretched = mayStretch && job.stretched[which]](
                 int64_t at, int64_t count) FLATLENS_INLINED {
        if (stretched) return splat(bytes == 4 ? load<int32_t>(from) : *from);
        return bytes == 4 ? loadWords(from + 4 * at, count) : loadBytes(from + at, count);
      };
    };
    step(reader(0), reader(1), job.output + run * job.count * bytes);
  }
}

[[gnu::flatten]] inline void combineFloats(const BinaryJob job) {
  const auto by = [&](auto combine) {
    const auto run = [&](auto first, auto second, uint8_t* output) {
      forVectors(job.count, [&](int64_t at, int64_t count) {
        storeClamped(output + 4 * at, combine(asFloats(first(at, count)), asFloats(second(at, count))), job.finish,
                     count);
      });
    };
    job.stretched[0] || job.stretched[1] ? forRuns<4>(job, run) : forRuns<4, false>(job, run);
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

/// `Multipliers` for a number of 9 bits with `summandHeadroom`. Each half of the product then fits a word.
struct SummandScale {
  static constexpr int32_t lowBits = 31 - summandHeadroom;

  explicit SummandScale(Scale scale)
      : high(splat(scale.mantissa >> lowBits)),
        low(splat(scale.mantissa & ((1 << lowBits) - 1))),
        right(splat(scale.right)),
        half(splat(static_cast<int32_t>(1U << scale.right >> 1))),
        halfIfNegative(larger(half - 1, Ints{})) {}

  Ints operator()(Ints value) const {
    const Ints product = value * high + (addPairProducts(splat(1 << (lowBits - 1)), value, low) >> lowBits);
    return (product + (value < 0 ? halfIfNegative : half)) >> right;
  }

  Ints high, low, right, half, halfIfNegative;
};

/// A quantized sum as one product for each operand. That rounds as the reference's three do unless it is near a tie.
class SumEstimate {
 public:
  explicit SumEstimate(const BinaryJob& job) : bits_(job.outputScale.right + 2) {
    if (job.outputScale.left != 0 || bits_ < 12 || bits_ > 28) return;
    const auto weightOf = [&](Scale scale) {
      const int64_t doubled = int64_t{scale.mantissa} * job.outputScale.mantissa >> (59 - summandHeadroom);
      return static_cast<int32_t>(((doubled >> scale.right) + 1) >> 1);
    };
    weights_[0] = weightOf(job.scales[0]), weights_[1] = weightOf(job.scales[1]);
    // Two bytes then stay within 31 bits, with the rounding.
    isUsable_ = weights_[0] + weights_[1] <= 1 << 22;
    if (job.operation == Binary::Sub) weights_[1] = -weights_[1];
    start_ = (1 << (bits_ - 1)) + error;
    for (int i = 0; i < 2; ++i) start_ -= (signBitOf(job.element) + job.zeros[i]) * weights_[i];
  }

  bool isUsable() const { return isUsable_; }

  /// Of two unsigned bytes. `fraction` becomes no more than that of the result.
  Ints operator()(Ints a, Ints b, Ints& fraction) const {
    const Ints sum = a * weights_[0] + b * weights_[1] + start_;
    fraction = smaller(fraction, sum & ((1 << bits_) - 1));
    return sum >> bits_;
  }

  static bool isInDoubt(Ints fraction) { return anyLane(fraction <= 2 * error); }

 private:
  /// In units of the last bit: half for each step of the two operands, and ten for the reference's own roundings.
  static constexpr int32_t error = 383 + 10;

  int32_t bits_, weights_[2] = {}, start_ = 0;
  bool isUsable_ = false;
};

[[gnu::flatten]] inline void combineBytes(const BinaryJob job) {
  const int32_t signBit = signBitOf(job.element);
  const ByteFinish bytes(job.finish);
  const auto by = [&](auto combine, const SumEstimate* estimate = nullptr) {
    forRuns<1>(job, [&](auto first, auto second, uint8_t* output) {
      // `gather` makes what is stored, from a function that computes a vector.
      const auto results = [&](auto gather) {
        if (estimate) {
          Ints fraction = splat(INT32_MAX);
          const Ints guessed = gather([&](int64_t at, int64_t count) {
            return (*estimate)(first(at, count) ^ signBit, second(at, count) ^ signBit, fraction);
          });
          if (!SumEstimate::isInDoubt(fraction)) return guessed;
        }
        return gather([&](int64_t at, int64_t count) {
          return combine((first(at, count) ^ signBit) - (signBit + job.zeros[0]),
                         (second(at, count) ^ signBit) - (signBit + job.zeros[1]));
        });
      };
      int64_t at = 0;
      for (; at + 4 * lanes <= job.count; at += 4 * lanes) {
        const Ints packed = results([&](auto result) {
          const auto part = [&](int64_t i) { return bytes.unpacked(result(at + i * lanes, lanes)); };
          return bytes.clamped(packBytes(part(0), part(1), part(2), part(3)));
        });
        storeWords(output + at, packed, lanes);
      }
      for (; at < job.count; at += lanes)
        storeClamped(output + at, results([&](auto result) { return result(at, job.count - at); }), job.finish,
                     job.count - at);
    });
  };
  const Multipliers scaleA(job.scales[0]), scaleB(job.scales[1]), scaleResult(job.outputScale);
  if (job.operation == Binary::WeightedSum)
    return by([&](Ints a, Ints b) {
      return (a * scaleA.mantissa + b * scaleB.mantissa + reinterpret_cast<Ints>(scaleResult.half)) >>
             job.outputScale.right;
    });
  if (job.finish.scaling == Scaling::Float32) return by([&](Ints a, Ints b) { return scaleResult.inFloat32(a * b); });
  if (job.finish.scaling == Scaling::Once) return by([&](Ints a, Ints b) { return scaleResult.once(a * b); });
  if (job.operation == Binary::Mul) return by([&](Ints a, Ints b) { return scaleResult(a * b); });
  if (job.operation == Binary::Prelu)
    return by([&](Ints a, Ints b) { return a >= 0 ? scaleA(a) : scaleResult(a * b); });
  const SummandScale summandA(job.scales[0]), summandB(job.scales[1]);
  const SumEstimate estimate(job);
  const int32_t sign = job.operation == Binary::Add ? 1 : -1;
  by([&](Ints a, Ints b) { return scaleResult(summandA(a) + sign * summandB(b)); },
     estimate.isUsable() ? &estimate : nullptr);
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

inline void dequantizeBytes(Element element, const uint8_t* input, uint8_t* output, int64_t length, int32_t zero,
                            float scale) {
  forVectors(length, [&](int64_t at, int64_t count) FLATLENS_INLINED {
    storeWords(output + 4 * at, asBits(toFloats(loadNumbers(input + at, count, signBitOf(element)) - zero) * scale),
               count);
  });
}

inline void rootsOfFloats(const uint8_t* input, uint8_t* output, int64_t length) {
  forVectors(length, [&](int64_t at, int64_t count) FLATLENS_INLINED {
    storeWords(output + 4 * at, asBits(squareRoots(asFloats(loadWords(input + 4 * at, count)))), count);
  });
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

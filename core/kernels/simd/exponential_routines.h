#pragma once

#include "core/kernels/simd/vector_math.h"

// Functions of expf with the same bits as the scalar ones.
namespace flatlens::simd {
namespace {

/// 2^(i/16) as the sum of two floats.
constexpr float sixteenths[] = {0x1p0F,        0x1.0b5586p0F, 0x1.172b84p0F, 0x1.2387a6p0F,
                                0x1.306fep0F,  0x1.3dea64p0F, 0x1.4bfdaep0F, 0x1.5ab07ep0F,
                                0x1.6a09e6p0F, 0x1.7a1148p0F, 0x1.8ace54p0F, 0x1.9c4918p0F,
                                0x1.ae89fap0F, 0x1.c199bep0F, 0x1.d5818ep0F, 0x1.ea4afap0F};
constexpr float sixteenthRests[] = {0,
                                    0x1.9f3122p-25F,
                                    -0x1.c15742p-27F,
                                    0x1.ceac48p-25F,
                                    0x1.4636e2p-25F,
                                    0x1.824684p-25F,
                                    -0x1.593abcp-25F,
                                    -0x1.5bd5ecp-27F,
                                    0x1.9fcef4p-26F,
                                    -0x1.829fdp-25F,
                                    0x1.15506ep-27F,
                                    0x1.51f848p-27F,
                                    -0x1.a94b14p-26F,
                                    -0x1.3d56b2p-27F,
                                    -0x1.822dbcp-27F,
                                    0x1.52486cp-27F};

/// The C library's expf is within 2^-33 of the truth before it rounds, and so is this. Both round alike unless the
/// truth lies that near to halfway. Those lanes, and those outside the normal range, ask the library. They do so later
/// and together, since a branch that waits for the result would cost more than all the rest.
class Exponentials {
 public:
  struct Question {
    uint8_t* place;
    uint32_t lanes;
  };
  /// So many can always be stored after `finish`.
  static constexpr int64_t mostVectors = 64;
  /// Apart from this object, so that the latter can stay in registers.
  using Questions = Question[mostVectors];

  explicit Exponentials(Questions& questions) : questions_(questions) {}

  /// The first `count` lanes are right after `finish`.
  [[gnu::always_inline]] void store(uint8_t* to, Floats x, int64_t count = lanes) {
    // x is `steps` sixteenths of ln 2, and `rest`, which is exact, and `tiny`.
    const Floats shifted = multiplyAdd(x, splat(0x1.715476p4F), splat(0x1.8p23F)), steps = shifted - 0x1.8p23F;
    const Floats rest = multiplyAdd(steps, splat(-0x1.62e43p-5F), x), tiny = steps * 0x1.05c61p-33F, r = rest + tiny;
    const Floats square = r * r;
    const Floats series = multiplyAdd(
        multiplyAdd(square, splat(1.0F / 120), multiplyAdd(r, splat(1.0F / 24), splat(1.0F / 6))), r, splat(0.5F));
    const Floats power = lookUp(sixteenths, asBits(shifted)), powerRest = lookUp(sixteenthRests, asBits(shifted));
    const Floats high = multiplyAdd(power, rest, power);
    const Floats low = multiplyAdd(power, multiplyAdd(square, series, tiny),
                                   multiplyAdd(power, rest, power - high) + multiplyAdd(powerRest, r, powerRest));
    const Floats above = high + multiplyAdd(high, splat(0x1p-32F), low);
    const Floats below = high + multiplyAdd(high, splat(-0x1p-32F), low);
    const Ints isKnown = (above == below) & (magnitudes(x) < 87), vanishes = x < -104;
    const Ints known = asBits(above) + (asBits(shifted) >> 4 << 23);
    storeWords(to, vanishes ? Ints{} : isKnown ? known : asBits(x), count);
    const uint32_t asking = ~laneBits(isKnown | vanishes) & ((1U << smaller<int64_t>(count, lanes)) - 1);
    questions_[count_] = {to, asking};
    open_ |= uint64_t{asking != 0} << count_++;
  }

  /// Whether that many more vectors must wait for `finish`.
  bool lacksRoom(int64_t vectors) const { return count_ + vectors > mostVectors; }

  [[gnu::always_inline]] void finish() {
    answer(questions_, open_);
    count_ = open_ = 0;
  }

 private:
  [[gnu::noinline]] static void answer(const Question* questions, uint64_t open) {
    for (; open != 0; open &= open - 1)
      for (auto [first, left] = questions[__builtin_ctzll(open)]; left != 0; left &= left - 1) {
        uint8_t* place = first + 4 * static_cast<int64_t>(__builtin_ctz(left));
        const float value = __builtin_expf(load<float>(place));
        __builtin_memcpy(place, &value, sizeof value);
      }
  }

  Question* questions_;
  int64_t count_ = 0;
  uint64_t open_ = 0;  ///< a bit for each of the questions that has lanes
};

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

inline float largestOfRow(const uint8_t* input, int64_t length) {
  Floats maxima = splat(-__FLT_MAX__);
  forVectors(length, [&](int64_t at, int64_t count) FLATLENS_INLINED {
    const Floats next = larger(maxima, asFloats(loadWords(input + 4 * at, count)));
    maxima = laneNumbers() < static_cast<int32_t>(count) ? next : maxima;
  });
  // Turning the negative ones over orders floats as their bits.
  const auto ordered = [](Ints bits) { return bits ^ (bits >> 31 & INT32_MAX); };
  return asFloats(ordered(splat(largestLane(ordered(asBits(maxima))))))[0];
}

/// Gives the length up to the last that may not be 0.
[[gnu::noinline]] inline int64_t exponentialsOfRows(const SoftmaxJob job) {
  constexpr int64_t stretch = Exponentials::mostVectors / 4 * lanes;
  float maxima[lanes];
  for (int64_t row = 0; row < job.rows; ++row) maxima[row] = largestOfRow(job.input + row * job.rowStep, job.length);
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  int64_t end = 0;
  for (int64_t row = 0; row < job.rows; ++row) {
    const uint8_t* input = job.input + row * job.rowStep;
    uint8_t* output = job.output + row * job.rowStep;
    for (int64_t first = 0; first < job.length; first += stretch) {
      if (exponentials.lacksRoom(stretch / lanes)) exponentials.finish();
      forVectors(smaller(stretch, job.length - first), [&](int64_t at, int64_t count) FLATLENS_INLINED {
        const Floats x = (asFloats(loadWords(input + 4 * (first + at), count)) - maxima[row]) * job.beta;
        if (!anyLane(~(x < -104))) return storeWords(output + 4 * (first + at), Ints{}, count);
        exponentials.store(output + 4 * (first + at), x, count);
        end = larger(end, first + at + count);
      });
    }
  }
  exponentials.finish();
  return end;
}

/// A sum must take its terms in order, so each lane adds up one row.
inline Floats sumsOfRows(const uint8_t* first, int64_t rows, int64_t length, int64_t rowWords) {
  Floats sums{};
  walkRows(first, rows, length, rowWords, [&](Ints terms) FLATLENS_INLINED { sums += asFloats(terms); });
  return sums;
}

inline void sumRows(const uint8_t* input, uint8_t* output, int64_t rows, int64_t length, float divisor) {
  for (int64_t row = 0; row < rows; row += lanes)
    storeWords(output + 4 * row, asBits(sumsOfRows(input + 4 * row * length, rows - row, length, length) / divisor),
               rows - row);
}

inline void softmaxRows(const SoftmaxJob& shared) {
  SoftmaxJob job = shared;
  for (int64_t first = 0; first < shared.rows; first += lanes) {
    job.rows = smaller<int64_t>(lanes, shared.rows - first);
    const int64_t end = exponentialsOfRows(job);
    const Floats sums = sumsOfRows(job.output, job.rows, end, job.rowStep / 4);
    for (int64_t row = 0; row < job.rows; ++row, job.input += job.rowStep, job.output += job.rowStep) {
      const float sum = sums[row];
      forVectors(sum > 0 ? end : job.length, [&](int64_t at, int64_t count) FLATLENS_INLINED {
        storeWords(job.output + 4 * at, asBits(asFloats(loadWords(job.output + 4 * at, count)) / sum), count);
      });
    }
  }
}

inline void sigmoidOfFloats(const uint8_t* input, uint8_t* output, int64_t length) {
  constexpr int64_t most = Exponentials::mostVectors * lanes;
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  alignas(Floats) uint8_t powers[4 * most];
  for (int64_t first = 0; first < length; first += most) {
    forVectors(smaller(length - first, most), [&](int64_t at, int64_t count) FLATLENS_INLINED {
      const Floats x = asFloats(loadWords(input + 4 * (first + at), count));
      exponentials.store(powers + 4 * at, x < -9 ? x : -x);
    });
    exponentials.finish();
    forVectors(smaller(length - first, most), [&](int64_t at, int64_t count) FLATLENS_INLINED {
      const Floats x = asFloats(loadWords(input + 4 * (first + at), count)), power = load<Floats>(powers + 4 * at);
      storeWords(output + 4 * (first + at),
                 asBits(x > 16.619047F ? splat(1.0F)
                        : x < -9       ? power
                                       : 1 / (1 + power)),
                 count);
    });
  }
}

}  // namespace
}  // namespace flatlens::simd

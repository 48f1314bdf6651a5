#pragma once

#include "core/kernels/simd/several_vectors.h"

// Functions of expf with the same bits as the scalar ones.
namespace flatlens::simd {
namespace {

/// 2^(i/16), and the logarithm of what each is too small by, plus 2^-32.
constexpr float sixteenths[] = {0x1p0F,        0x1.0b5586p0F, 0x1.172b84p0F, 0x1.2387a6p0F,
                                0x1.306fep0F,  0x1.3dea64p0F, 0x1.4bfdaep0F, 0x1.5ab07ep0F,
                                0x1.6a09e6p0F, 0x1.7a1148p0F, 0x1.8ace54p0F, 0x1.9c4918p0F,
                                0x1.ae89fap0F, 0x1.c199bep0F, 0x1.d5818ep0F, 0x1.ea4afap0F};
constexpr float sixteenthRests[] = {0x1p-32F,         0x1.8f96d4p-25F,  -0x1.940c22p-27F, 0x1.984902p-25F,
                                    0x1.145002p-25F,  0x1.390be4p-25F,  -0x1.083552p-25F, -0x1.f1b158p-28F,
                                    0x1.2a055cp-26F,  -0x1.03cb44p-25F, 0x1.77a1cap-28F,  0x1.b3b5e4p-28F,
                                    -0x1.f1c306p-27F, -0x1.5961b4p-28F, -0x1.95217cp-28F, 0x1.71428ep-28F};

/// The C library's expf is within 2^-33 of the truth before it rounds, and so is this. Both round alike unless the
/// truth lies that near to halfway. Those lanes, and those outside the normal range, ask the library. They do so later
/// and together, since a branch that waits for the result would cost more than all the rest.
class Exponentials {
 public:
  /// So many can always be stored after `finish`.
  static constexpr int64_t mostVectors = 64;
  /// Apart from this object, so that the latter can stay in registers.
  struct Questions {
    uint8_t* places[mostVectors];
    uint32_t settledLanes[mostVectors];
  };

  explicit Exponentials(Questions& questions) : questions_(questions) {}

  /// `size` vectors in a row, side by side since each step waits for the last. The first `count` lanes of each are
  /// right after `finish`.
  template <int size>
  [[gnu::always_inline]] void store(uint8_t* to, Several<size> x, int64_t count = lanes) {
    // x is `steps` sixteenths of ln 2, and `rest`, which is exact, and `tiny`.
    const auto shifted = multiplyAdd(x, 0x1.715476p4F, 0x1.8p23F), steps = shifted - 0x1.8p23F;
    const auto entry = [&](const float(&table)[16]) FLATLENS_INLINED {
      return Several<size>::of([&](int k) FLATLENS_INLINED { return lookUp(table, asBits(shifted[k])); });
    };
    const auto rest = multiplyAdd(steps, -0x1.62e43p-5F, x);
    const auto tiny = multiplyAdd(steps, 0x1.05c61p-33F, entry(sixteenthRests));
    const auto power = entry(sixteenths), r = rest + tiny, high = multiplyAdd(power, rest, power);
    // The third power's coefficient makes up for the fifth.
    const auto series = multiplyAdd(multiplyAdd(r, 1.0F / 24, 0.16667007F), r, 0.5F);
    const auto lost = multiplyAdd(power, rest, power - high);
    const auto low = multiplyAdd(power, multiplyAdd(r * r, series, tiny), lost);
    const auto above = high + low, below = high + multiplyAdd(high, -0x1p-31F, low);
    FLATLENS_UNROLLED for (int k = 0; k < size; ++k, to += sizeof(Floats)) {
      const Ints isKnown = (above[k] == below[k]) & (magnitudes(x[k]) < 87), vanishes = x[k] < -104;
      const Ints known = asBits(above[k]) + (asBits(shifted[k]) >> 4 << 23);
      storeWords(to, vanishes ? Ints{} : isKnown ? known : asBits(x[k]), count);
      questions_.places[count_] = to;
      questions_.settledLanes[count_++] = laneBits(isKnown | vanishes) | (everyLane << count & everyLane);
    }
  }

  /// Whether that many more vectors must wait for `finish`.
  bool lacksRoom(int64_t vectors) const { return count_ + vectors > mostVectors; }

  [[gnu::always_inline]] void finish() {
    answer(questions_, count_);
    count_ = 0;
  }

 private:
  static constexpr uint32_t everyLane = (1 << lanes) - 1;

  [[gnu::noinline]] static void answer(Questions& questions, int64_t length) {
    uint64_t open = 0;
    forVectors(length, [&](int64_t at, int64_t count) FLATLENS_INLINED {
      const Ints settled = loadWords(reinterpret_cast<const uint8_t*>(questions.settledLanes + at), count);
      open |= uint64_t{laneBits((settled != everyLane) & (laneNumbers() < static_cast<int32_t>(count)))} << at;
    });
    for (; open != 0; open &= open - 1) {
      const int vector = __builtin_ctzll(open);
      for (uint32_t left = questions.settledLanes[vector] ^ everyLane; left != 0; left &= left - 1) {
        uint8_t* place = questions.places[vector] + 4 * static_cast<int64_t>(__builtin_ctz(left));
        const float value = __builtin_expf(load<float>(place));
        __builtin_memcpy(place, &value, sizeof value);
      }
    }
  }

  Questions& questions_;
  int64_t count_ = 0;
};

/// False, and all zeros, if the powers vanish.
template <int size>
[[gnu::always_inline]] inline bool storePowers(Exponentials& exponentials, uint8_t* to, Several<size> x,
                                               int64_t count = lanes) {
  Ints counts{};
  FLATLENS_UNROLLED for (int k = 0; k < size; ++k) counts |= ~(x[k] < -104);
  if (anyLane(counts))
    exponentials.store(to, x, count);
  else
    FLATLENS_UNROLLED for (int k = 0; k < size; ++k) storeWords(to + k * sizeof(Floats), Ints{}, count);
  return anyLane(counts);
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
      forGroups(input + 4 * first, smaller(stretch, job.length - first),
                [&]<int size>(int64_t at, Several<size> values, int64_t count) FLATLENS_INLINED {
                  if (storePowers(exponentials, output + 4 * (first + at), (values - maxima[row]) * job.beta, count))
                    end = larger(end, first + at + size * count);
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

/// With a row in each lane, its sum is in order without turning anything.
inline void softmaxInLanes(const MaskedSoftmaxJob& shared) {
  const MaskedSoftmaxJob job = shared;
  uint8_t* const end = job.scores + job.length * sizeof(Group);
  const auto put = [](uint8_t* to, const Group& values) FLATLENS_INLINED {
    FLATLENS_UNROLLED for (int k = 0; k < panelVectors; ++k)
        storeWords(to + k * sizeof(Floats), asBits(values[k]), lanes);
  };
  Group maxima = Group{} - __FLT_MAX__, sums{};
  for (uint8_t* at = job.scores; at < end; at += sizeof(Group)) {
    const Group added = Group::at(at) + Group::at(job.mask + (at - job.scores));
    const Group masked = Group::of([&](int k) FLATLENS_INLINED { return clamped(added[k], job.finish); });
    maxima = Group::of([&](int k) FLATLENS_INLINED { return larger(maxima[k], masked[k]); });
    put(at, masked);
  }
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  for (uint8_t* at = job.scores; at < end; at += sizeof(Group)) {
    if (exponentials.lacksRoom(panelVectors)) exponentials.finish();
    storePowers(exponentials, at, (Group::at(at) - maxima) * job.beta);
  }
  exponentials.finish();
  for (uint8_t* at = job.scores; at < end; at += sizeof(Group)) sums = sums + Group::at(at);
  for (uint8_t* at = job.scores; at < end; at += sizeof(Group)) put(at, Group::at(at) / sums);
}

inline void sigmoidOfFloats(const uint8_t* input, uint8_t* output, int64_t length) {
  constexpr int64_t most = Exponentials::mostVectors * lanes;
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  alignas(Floats) uint8_t powers[4 * most];
  for (int64_t first = 0; first < length; first += most) {
    forGroups(input + 4 * first, smaller(length - first, most),
              [&](int64_t at, auto x, int64_t count) FLATLENS_INLINED {
                exponentials.store(powers + 4 * at,
                                   x.of([&](int k) FLATLENS_INLINED { return x[k] < -9 ? x[k] : -x[k]; }), count);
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

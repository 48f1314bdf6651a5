#pragma once

#include "core/kernels/simd/layer_routines.h"

// Products on weights as the file stores them. Tiles of them are turned in registers, so that each lane holds one
// channel and adds in the reference's order.
namespace flatlens::simd {
namespace {

inline void widenRange(const uint8_t* floats, int64_t count, float& lowest, float& highest) {
  Floats low{}, high{};
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats x = asFloats(loadWords(floats + 4 * i, count - i));
    low = smaller(low, x), high = larger(high, x);
  }
  // Floats of one sign are ordered as their bits are.
  lowest = smaller(lowest, -asFloats(splat(largestLane(asBits(low) & INT32_MAX)))[0]);
  highest = larger(highest, asFloats(splat(largestLane(asBits(high))))[0]);
}

inline void quantizeRowValues(const RowJob& shared) {
  const RowJob job = shared;
  for (int64_t i = 0; i < job.count; i += lanes) {
    const Floats x = asFloats(loadWords(job.input + 4 * i, job.count - i)) * job.gain;
    Ints whole;
    if (job.tiesToEven) {
      whole = truncated(smaller(larger(splat(-128 - job.zero), x), splat(127 - job.zero)) + 0x1.8p23F - 0x1.8p23F +
                        job.zero);
    } else {
      const Floats limited = smaller(larger(splat(job.lowest), job.zero + x), splat(127.0F));
      whole = truncated(limited);
      whole += truncated((limited - toFloats(whole)) * 2);
    }
    storeBytes(job.output + i, whole ^ job.flip, job.count - i);
  }
}

template <StoredAs storedAs>
struct StoredForm {
  static constexpr Words words = storedAs == StoredAs::Floats ? Words::Float : hasQuads ? Words::Quads : Words::Pairs;
  static constexpr int bits = storedAs == StoredAs::Nibbles ? 4 : 8;
  static constexpr int spread = words == Words::Float ? 1 : (hasQuads ? 8 : 16) / bits;
  /// In quads, a nibble stays in the upper half of its byte, so sums are 16 times too large.
  static constexpr int excessBits = hasQuads ? 8 - bits : 0;
  static constexpr int32_t inputOffset = hasQuads && !hasSignedQuads ? 128 : 0;
  using Vector = typename Lane<words>::Vector;

  [[gnu::always_inline]] static Vector part(Ints word, int index) {
    using Shorts = int16_t __attribute__((vector_size(4 * lanes)));
    if constexpr (spread == 1)
      return reinterpret_cast<Vector>(word);
    else if constexpr (hasQuads)
      return (word << (4 - 4 * index)) & static_cast<int32_t>(0xF0F0F0F0);
    else
      return reinterpret_cast<Ints>(reinterpret_cast<Shorts>(word) << (16 - bits * (index + 1)) >> (16 - bits));
  }

  [[gnu::always_inline]] static Ints addWeights(Ints sum, Ints weights) {
    return addProducts<words>(sum, splat(hasQuads ? 0x01010101 : 0x00010001), weights);
  }
};

/// Finite float16 values in the low halves.
[[gnu::always_inline]] inline Floats blockScale(Ints halves, bool rounds) {
  const Ints bits = asBits(asFloats((halves & 0x7FFF) << 13) * 0x1p112F) | (halves & 0x8000) << 16;
  return asFloats(rounds ? (bits + 0x7FFF + (bits >> 16 & 1)) & ~0xFFFF : bits);
}

/// Writes a vector of scales for each block, `step` vectors apart, less the sums' excess.
template <typename Form>
inline void spreadScales(const StoredProductJob& job, int64_t channel, Floats* scales, int64_t step) {
  const int64_t blocks = job.depthWords / job.blockWords;
  walkRows(job.blockScales + 2 * channel * blocks, job.channels - channel, blocks / 2, blocks / 2, [&](Ints pair) {
    scales[0] = blockScale(pair, job.roundsScales) * (1.0F / (1 << Form::excessBits));
    scales[step] = blockScale(pair >> 16, job.roundsScales) * (1.0F / (1 << Form::excessBits));
    scales += 2 * step;
  });
}

/// `total` and `weightSum` are integers without blocks, and floats with them.
template <typename Form, typename Sum>
[[gnu::always_inline]] inline void finishStored(const StoredProductJob& job, int64_t row, int64_t channel, Sum total,
                                                Sum weightSum) {
  const auto list = [&](const float* values) {
    return asFloats(loadWords(reinterpret_cast<const uint8_t*>(values + channel), job.channels - channel));
  };
  Floats value;
  if constexpr (Form::words == Words::Float)
    value = total;
  else if constexpr (__is_same(Sum, Floats))
    value = (total - static_cast<float>(job.inputZeros[row]) * weightSum) * job.inputScales[row];
  else
    value = toFloats((total - job.inputZeros[row] * weightSum) >> Form::excessBits) *
            (list(job.weightScales) * job.inputScales[row]);
  storeClamped(job.output + row * job.outputRowStep + 4 * channel, job.bias ? value + list(job.bias) : value,
               job.finish, job.channels - channel);
}

/// Integer sums have no order, so one row is multiplied along the weights as they lie, and the lanes are added last.
template <typename Form>
void multiplyAlongRows(const StoredProductJob job) {
  constexpr int together = 4;
  constexpr int64_t ahead = 8192;
  for (int64_t channel = 0; channel < job.channels; channel += lanes) {
    Ints totals[lanes];
    for (int first = 0; first < lanes; first += together) {
      const uint8_t* rows[together];
      FLATLENS_UNROLLED for (int r = 0; r < together; ++r) rows[r] =
          job.weights + 4 * smaller(channel + first + r, job.channels - 1) * job.channelWords;
      Ints sums[together] = {}, weightSums[together] = {};
      for (int64_t at = 0; at < job.depthWords; at += lanes) {
        const Ints inputs = loadWords(job.input + 4 * at, job.depthWords - at);
        FLATLENS_UNROLLED for (int r = 0; r < together; ++r) {
          __builtin_prefetch(rows[0] + 4 * (at * together + r * lanes) + ahead);
          const Ints weights = loadWords(rows[r] + 4 * at, job.depthWords - at);
          sums[r] = addProducts<Form::words>(sums[r], inputs, weights);
          weightSums[r] = Form::addWeights(weightSums[r], weights);
        }
      }
      FLATLENS_UNROLLED for (int r = 0; r < together; ++r) totals[first + r] =
          sums[r] - (Form::inputOffset + job.inputZeros[0]) * weightSums[r];
    }
    finishStored<Form>(job, 0, channel, foldEach(totals, [](Ints a, Ints b) { return a + b; }), Ints{});
  }
}

/// One row needs each weight once, so it takes them as they come.
template <StoredAs storedAs, bool hasBlocks>
void multiplyOneRow(const StoredProductJob job) {
  using Form = StoredForm<storedAs>;
  using Vector = typename Form::Vector;
  for (int64_t channel = 0; channel < job.channels; channel += lanes) {
    auto* scale = reinterpret_cast<Floats*>(job.scratch);
    if constexpr (hasBlocks) spreadScales<Form>(job, channel, scale, 1);
    const uint8_t* input = job.input;
    // Integer sums alternate between two registers, so that neither waits for the other.
    Vector sum{}, other{}, weightSum{}, otherWeights{};
    Floats total{}, scaledWeights{};
    int64_t left = job.blockWords;
    walkRows(job.weights + 4 * channel * job.channelWords, job.channels - channel, job.depthWords, job.channelWords,
             [&](Ints word) FLATLENS_INLINED {
               FLATLENS_UNROLLED for (int j = 0; j < Form::spread; ++j, input += 4) {
                 const Vector weights = Form::part(word, j), next = addProductsAt<Form::words>(sum, input, weights);
                 if constexpr (Form::words == Words::Float) {
                   sum = next;
                 } else {
                   const Ints nextWeights = Form::addWeights(weightSum, weights);
                   sum = other, other = next, weightSum = otherWeights, otherWeights = nextWeights;
                 }
               }
               if constexpr (hasBlocks) {
                 if (--left > 0) return;
                 total += toFloats(sum + other - Form::inputOffset * (weightSum + otherWeights)) * *scale;
                 scaledWeights += toFloats(weightSum + otherWeights) * *scale++;
                 sum = other = weightSum = otherWeights = Ints{};
                 left = job.blockWords;
               }
             });
    if constexpr (hasBlocks)
      finishStored<Form>(job, 0, channel, total, scaledWeights);
    else if constexpr (Form::words == Words::Float)
      finishStored<Form>(job, 0, channel, sum, sum);
    else
      finishStored<Form>(job, 0, channel, sum + other - Form::inputOffset * (weightSum + otherWeights),
                         weightSum + otherWeights);
  }
}

/// The scratch buffer as a panel. Each block of integers has the start of its sums and its scales, then its words.
template <StoredAs storedAs, bool hasBlocks, int vectors>
class StoredPanel {
  using Form = StoredForm<storedAs>;
  using Vector = typename Form::Vector;
  using Total = typename Lane<hasBlocks ? Words::Float : Form::words>::Vector;
  static constexpr int tileRows = smaller((hasBlocks ? tileSums / 2 : tileSums) / vectors, 8);
  static constexpr int headVectors = Form::words == Words::Float ? 0 : 2 * vectors;

 public:
  StoredPanel(const StoredProductJob& job, const uint8_t* panel)
      : job_(job), panel_(reinterpret_cast<const Vector*>(panel)) {}

  /// Into the job's scratch.
  StoredPanel& pack() {
    for (int64_t v = 0; v < vectors; ++v) pack(smaller(v * lanes, (job_.channels - 1) / lanes * lanes), v);
    return *this;
  }

  void multiply() {
    // The next panel's weights come from memory bit by bit while this one is multiplied.
    ahead_ = job_.weights + 4 * job_.channels * job_.channelWords;
    if (job_.depthStep == 0)
      aheadStep_ = smaller<int64_t>(64, 4 * lanes * vectors * tileRows / (job_.rows * Form::spread) + 1);
    Total tile[vectors * tileRows];
    forTiles(0, job_.rows, [&]<int rows>(int64_t row) {
      sumTile<rows>(row, tile, rows);
      finishTile(row, rows, tile);
    });
  }

  /// For a panel that holds the inputs of `whole`, and meets its weights as rows.
  void multiplyTurned(const StoredProductJob& whole) {
    ahead_ = job_.input + tileRows * job_.inputRowStep, aheadStep_ = 4 * tileRows;
    if (whole.depthStep > 0) floatStep_ = whole.depthStep;
    whole.outputInLanes ? multiplyIntoLanes(whole) : multiplyIntoRows(whole);
  }

 private:
  /// Channels that are whole tiles and whole vectors.
  static constexpr int stretch = 48;
  /// Adding it changes no number.
  static constexpr float noBias = -0.0F;

  void multiplyIntoLanes(const StoredProductJob& whole) {
    const Finish finish = whole.finish;
    const float* bias = whole.bias;
    uint8_t* output = whole.output;
    Floats tile[vectors * tileRows];
    forTiles(0, whole.channels, [&]<int rows>(int64_t row) {
      if (bias) __builtin_prefetch(bias + row + lanes);
      sumTile<rows>(row, tile, tileRows);
      for (int r = 0; r < rows; ++r) {
        const float offset = bias ? load<float>(bias + row + r) : noBias;
        FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v, output += sizeof(Floats))
            storeClamped(output, tile[v * tileRows + r] + offset, finish, lanes);
      }
    });
  }

  void multiplyIntoRows(const StoredProductJob& whole) {
    Floats sums[vectors * stretch];
    // The last vector of channels is turned whole.
    for (int64_t channel = whole.channels; channel % lanes != 0; ++channel)
      for (int64_t v = 0; v < vectors; ++v) sums[v * stretch + channel % stretch] = Floats{};
    for (int64_t first = 0; first < whole.channels; first += stretch) {
      const int64_t end = smaller(first + stretch, whole.channels);
      int64_t done = first;
      forTiles(first, end, [&]<int rows>(int64_t row) {
        if (whole.bias) __builtin_prefetch(whole.bias + row + lanes);
        sumTile<rows>(row, sums + (row - first), stretch);
        // Few stores at a time can wait for memory while the next tile is summed.
        for (; done < end && smaller(done + lanes, end) <= row + rows; done += lanes)
          turnBack(whole, done, sums + (done - first));
      });
    }
  }

  [[gnu::noinline]] static void turnBack(const StoredProductJob& whole, int64_t channel, const Floats* sums) {
    const int64_t count = whole.channels - channel, rows = whole.rows, step = whole.outputRowStep;
    const Finish finish = whole.finish;
    const Floats bias =
        whole.bias ? asFloats(loadWords(reinterpret_cast<const uint8_t*>(whole.bias + channel), count)) : splat(noBias);
    uint8_t* output = whole.output + 4 * channel;
    for (int64_t v = 0; v < vectors; ++v) {
      Ints tile[lanes];
      _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) tile[i] = asBits(sums[v * stretch + i]);
      turn(tile);
      _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i, output += step) if (v * lanes + i < rows)
          storeClamped(output, asFloats(tile[i]) + bias, finish, count);
    }
  }

  int64_t blockStep() const { return headVectors + job_.blockWords * Form::spread * vectors; }

  void pack(int64_t channel, int64_t v) {
    Vector *block = reinterpret_cast<Vector*>(job_.scratch) + v, *next = block + headVectors;
    if (job_.depthStep > 0) {
      for (int64_t i = 0; i < job_.depthWords; ++i)
        next[i * vectors] =
            Form::part(loadWords(job_.weights + i * job_.depthStep + 4 * channel, job_.channels - channel), 0);
      return;
    }
    if constexpr (hasBlocks) spreadScales<Form>(job_, channel, reinterpret_cast<Floats*>(block + vectors), blockStep());
    Ints weightSum{};
    Floats scaledWeights{};
    int64_t left = job_.blockWords;
    walkRows(job_.weights + 4 * channel * job_.channelWords, job_.channels - channel, job_.depthWords,
             job_.channelWords, [&](Ints word) FLATLENS_INLINED {
               FLATLENS_UNROLLED for (int j = 0; j < Form::spread; ++j, next += vectors) {
                 *next = Form::part(word, j);
                 if constexpr (Form::words != Words::Float)
                   weightSum = Form::addWeights(weightSum, Form::part(word, j));
               }
               if constexpr (hasBlocks) {
                 if (--left > 0) return;
                 *block = -Form::inputOffset * weightSum;
                 scaledWeights += toFloats(weightSum) * asFloats(block[vectors]);
                 block = next, next += headVectors, weightSum = Ints{}, left = job_.blockWords;
               }
             });
    if constexpr (!hasBlocks && Form::words != Words::Float) *block = -Form::inputOffset * weightSum;
    weightSums_[v] = hasBlocks ? asBits(scaledWeights) : weightSum;
  }

  template <int rows = tileRows, typename Use>
  static void forTiles(int64_t row, int64_t end, Use use) {
    for (; row + rows <= end; row += rows) use.template operator()<rows>(row);
    if constexpr (rows > 1) forTiles<(rows + 1) / 2>(row, end, use);
  }

  [[gnu::noinline]] void finishTile(int64_t firstRow, int rows, const Total* tile) const {
    // A copy cannot be changed by the stores, so it stays in registers.
    const StoredProductJob job = job_;
    for (int v = 0; v * lanes < job.channels; ++v)
      for (int r = 0; r < rows; ++r)
        finishStored<Form>(job, firstRow + r, v * lanes, tile[v * rows + r], reinterpret_cast<Total>(weightSums_[v]));
  }

  /// It does nothing else, or the compiler spills its sums.
  template <int rows>
  [[gnu::noinline]] void sumTile(int64_t firstRow, Total* tile, int64_t vectorStep) {
    const int64_t step = job_.inputRowStep, wordStep = Form::words == Words::Float ? floatStep_ : 4;
    const int64_t blockBytes = wordStep * job_.blockWords * Form::spread;
    const uint8_t *input = job_.input + firstRow * step, *end = input + wordStep * job_.depthWords * Form::spread;
    const Vector* next = panel_;
    const uint8_t* ahead = ahead_;
    const int64_t aheadStep = aheadStep_;
    Vector sums[vectors][rows];
    Floats totals[vectors][rows] = {};
    do {
      const Vector* block = next;
      FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) sums[v][r] =
          hasBlocks ? block[v] : Vector{};
      next += headVectors;
      const uint8_t* blockEnd = input + blockBytes;
      do {
        Vector weights[vectors];
        FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) weights[v] = next[v];
        FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v)
            sums[v][r] = addProductsAt<Form::words, vectors>(sums[v][r], input + r * step, weights[v], r);
        next += vectors;
        __builtin_prefetch(ahead += aheadStep, 0, 2);
      } while ((input += wordStep) < blockEnd);
      if constexpr (hasBlocks)
        FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) FLATLENS_UNROLLED for (int r = 0; r < rows; ++r)
            totals[v][r] += toFloats(sums[v][r]) * asFloats(block[vectors + v]);
    } while (hasBlocks && input < end);
    ahead_ = ahead;
    FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) {
      if constexpr (hasBlocks)
        tile[v * vectorStep + r] = totals[v][r];
      else
        tile[v * vectorStep + r] = Form::words == Words::Float ? sums[v][r] : sums[v][r] + panel_[v];
    }
  }

  const StoredProductJob& job_;
  const Vector* panel_;
  int64_t floatStep_ = 4;  ///< from one input of a row to the next
  Ints weightSums_[vectors] = {};
  const uint8_t* ahead_ = nullptr;
  int64_t aheadStep_ = 0;
};

/// Calls `use` with the narrowest panel of floats that takes the job's channels.
template <int vectors = panelVectors, typename Use>
void withFloatPanel(const StoredProductJob& job, const uint8_t* panel, Use use) {
  if constexpr (vectors > 1)
    if (job.channels <= (vectors - 1) * lanes) return withFloatPanel<vectors - 1>(job, panel, use);
  use(StoredPanel<StoredAs::Floats, false, vectors>(job, panel));
}

template <StoredAs storedAs, bool hasBlocks>
void multiplyStoredAs(const StoredProductJob& job) {
  if constexpr (storedAs == StoredAs::Bytes && hasQuads)
    if (job.rows == 1) return multiplyAlongRows<StoredForm<storedAs>>(job);
  if (job.rows == 1 && job.depthStep == 0) return multiplyOneRow<storedAs, hasBlocks>(job);
  if constexpr (storedAs == StoredAs::Floats)
    withFloatPanel(job, job.scratch, [](auto panel) { panel.pack().multiply(); });
  else
    StoredPanel<storedAs, hasBlocks, panelVectors>(job, job.scratch).pack().multiply();
}

/// With the inputs in the place of the weights, and the reverse.
inline StoredProductJob swapped(const StoredProductJob& job) {
  StoredProductJob turned = job;
  turned.weights = job.input, turned.channels = job.rows, turned.channelWords = job.inputRowStep / 4,
  turned.depthStep = 0;
  turned.input = job.weights, turned.rows = job.channels, turned.inputRowStep = 4 * job.channelWords;
  return turned;
}

inline void multiplyRowsInLanes(const StoredProductJob& job) {
  withFloatPanel(swapped(job), job.input, [&](auto panel) { panel.multiplyTurned(job); });
}

inline void turnRows(const StoredProductJob& job) {
  withFloatPanel(swapped(job), job.scratch, [](auto panel) { panel.pack(); });
}

inline void multiplyStoredPanel(const StoredProductJob& job) {
  if (job.storedAs == StoredAs::Floats) return multiplyStoredAs<StoredAs::Floats, false>(job);
  if (job.storedAs == StoredAs::Bytes) return multiplyStoredAs<StoredAs::Bytes, false>(job);
  job.blockScales ? multiplyStoredAs<StoredAs::Nibbles, true>(job) : multiplyStoredAs<StoredAs::Nibbles, false>(job);
}

}  // namespace
}  // namespace flatlens::simd

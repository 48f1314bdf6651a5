#pragma once

// Lanes hold output channels, so each lane adds its products in the reference kernel's order, rounding each one.

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

template <bool widen>
void stageAs(const StageJob job) {
  using Shorts = int16_t __attribute__((vector_size(4 * lanes)));
  constexpr int64_t width = widen ? 2 * lanes : 4 * lanes;
  for (int64_t piece = 0; piece < job.count; ++piece) {
    const uint8_t* from = job.source + piece * job.sourceStep;
    uint8_t* to = job.target + piece * job.targetStep;
    const int64_t whole = smaller(job.length, job.sourceEnd - from - width + 1);
    int64_t i = 0;
    for (; i < whole; i += width) {
      if constexpr (widen) {
        const Shorts value = (reinterpret_cast<Shorts>(loadBytePairs(from + i)) ^ job.flip) - job.zero;
        __builtin_memcpy(to + 2 * i, &value, sizeof value);
      } else {
        const Ints value = load<Ints>(from + i) ^ (job.flip * 0x01010101);
        __builtin_memcpy(to + i, &value, sizeof value);
      }
    }
    for (; i < job.length; ++i) {
      const auto value = static_cast<int16_t>((from[i] ^ job.flip) - (widen ? job.zero : 0));
      __builtin_memcpy(to + (widen ? 2 * i : i), &value, widen ? 2 : 1);
    }
  }
}

inline void stagePieces(const StageJob& job) { job.widen ? stageAs<true>(job) : stageAs<false>(job); }

template <Words words, typename Vector>
[[gnu::always_inline]] inline Vector addProducts(Vector sum, Vector inputs, Vector weights) {
  if constexpr (words == Words::Float)
    return sum + inputs * weights;
  else if constexpr (words == Words::Pairs)
    return addPairProducts(sum, inputs, weights);
#if defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD)
  else
    return addQuadProducts(sum, inputs, weights);
#endif
}

template <Words words>
struct Lane {
  using Scalar = int32_t;
  using Vector = Ints;
  /// Integer sums start from the bias; float sums must add it last.
  static Ints start(const int32_t* parameters) { return load<Ints>(parameters + Bias * lanes); }
};

template <>
struct Lane<Words::Float> {
  using Scalar = float;
  using Vector = Floats;
  static Floats start(const int32_t* /*parameters*/) { return Floats{}; }
};

/// Stores sums that share their channels. `place(i)` and `count(i)` say where sum i goes and how many lanes count.
template <int size, typename Place, typename Count>
[[gnu::always_inline]] inline void finishSums(const Floats (&sums)[size], const int32_t* parameters,
                                              const Finish& finish, Place place, Count count) {
  const auto bias = load<Floats>(parameters + Bias * lanes);
  FLATLENS_UNROLLED for (int i = 0; i < size; ++i) storeClamped(place(i, 4), sums[i] + bias, finish, count(i));
}

template <int size, typename Place, typename Count>
[[gnu::always_inline]] inline void finishSums(const Ints (&sums)[size], const int32_t* parameters, const Finish& finish,
                                              Place place, Count count) {
  if (finish.keepSums) {
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i) storeWords(place(i, 4), sums[i], count(i));
    return;
  }
  const Multipliers scale(parameters);
  if (finish.scaling == Scaling::Float32) {
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i)
        storeClamped(place(i, 1), scale.inFloat32(sums[i]), finish, count(i));
    return;
  }
  if (finish.scaling == Scaling::Once) {
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i) storeClamped(place(i, 1), scale.once(sums[i]), finish, count(i));
    return;
  }
  if (finish.rectified) {
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i)
        storeClamped(place(i, 1), scale.rectified(sums[i]), finish, count(i));
    return;
  }
  FLATLENS_UNROLLED for (int i = 0; i < size; ++i) storeClamped(place(i, 1), scale(sums[i]), finish, count(i));
}

/// Walks over the pixels of a ProductJob, and stays on the last one.
struct PixelCursor {
  [[gnu::always_inline]] void advance(const ProductJob& job) {
    if (--left <= 0) return;
    input += job.inputPixelStep;
    output += job.outputPixelStep;
    if (++x < job.pixels) return;
    x = 0;
    input += job.inputLineStep - job.pixels * job.inputPixelStep;
    output += job.outputLineStep - job.pixels * job.outputPixelStep;
  }

  const uint8_t* input;
  uint8_t* output;
  int64_t left;
  int64_t x;
};

/// Computes tiles of `rows` pixels until at most `leave` pixels are left.
template <Words words, int rows, int vectors>
[[gnu::noinline]] PixelCursor multiplyTiles(const ProductJob& shared, PixelCursor start, int64_t leave) {
  using Vector = typename Lane<words>::Vector;
  // Copies cannot be changed by the stores below, so they stay in registers.
  const ProductJob job = shared;
  PixelCursor cursor = start;
  while (cursor.left > leave) {
    const uint8_t* inputs[rows];
    uint8_t* outputs[rows];
    Vector sums[vectors][rows];
    FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) {
      inputs[r] = cursor.input;
      outputs[r] = cursor.output;
      cursor.advance(job);
      FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) sums[v][r] =
          Lane<words>::start(job.parameters + v * ParameterRows * lanes);
    }
    const int32_t* panel = job.weights;
    int64_t run = 0;
    do {
      int64_t at = job.runOffsets[run];
      const int64_t end = at + job.runBytes;
      do {
        Vector weights[vectors];
        FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) weights[v] = load<Vector>(panel + v * lanes);
        FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) {
          const Vector input = splat(load<typename Lane<words>::Scalar>(inputs[r] + at));
          FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) sums[v][r] =
              addProducts<words>(sums[v][r], input, weights[v]);
        }
        panel += vectors * lanes;
      } while ((at += 4) < end);
    } while (++run < job.runCount);
    FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) finishSums(
        sums[v], job.parameters + v * ParameterRows * lanes, job.finish,
        [&](int r, int size) { return outputs[r] + v * lanes * size; },
        [&](int /*r*/) { return v + 1 < vectors ? lanes : job.channels - v * lanes; });
  }
  return cursor;
}

template <Words words, int vectors = panelVectors>
void multiplyWords(const ProductJob& job) {
  if constexpr (vectors > 1)
    if (job.channels <= (vectors - 1) * lanes) return multiplyWords<words, vectors - 1>(job);
  // Each row of a tile also takes a general register for its pointer.
  constexpr int rows = tileSums / vectors < 8 ? tileSums / vectors : 8;
  const PixelCursor rest =
      multiplyTiles<words, rows, vectors>(job, {job.input, job.output, job.lines * job.pixels, 0}, rows / 3);
  if (rest.left > 0) multiplyTiles<words, 1, vectors>(job, rest, 0);
}

inline void multiplyPanel(const ProductJob& job) {
  if (job.words == Words::Float) return multiplyWords<Words::Float>(job);
  if (job.words == Words::Pairs) return multiplyWords<Words::Pairs>(job);
  multiplyWords<hasQuads ? Words::Quads : Words::Pairs>(job);
}

/// Computes `size` vectors that are one period apart, from element `first` of a line.
template <Words words, int size>
[[gnu::always_inline]] inline void depthwiseVectors(const DepthwiseJob& job, const uint8_t* input, int64_t vector,
                                                    uint8_t* line, int64_t first) {
  using Vector = typename Lane<words>::Vector;
  const int32_t* parameters = job.parameters + vector * ParameterRows * lanes;
  const int32_t* weights = job.weights + vector * job.taps * lanes;
  Vector sums[size];
  FLATLENS_UNROLLED for (int i = 0; i < size; ++i) sums[i] = Lane<words>::start(parameters);
  int64_t tap = 0;
  do {
    const auto weight = load<Vector>(weights + tap * lanes);
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i) {
      const uint8_t* from = input + job.tapOffsets[tap] + i * job.inputPeriodStep;
      if constexpr (words == Words::Float)
        sums[i] = addProducts<words>(sums[i], load<Floats>(from), weight);
      else
        sums[i] = addProducts<words>(sums[i], loadBytes(from, lanes), weight);
    }
  } while (++tap < job.taps);
  finishSums(
      sums, parameters, job.finish, [&](int i, int bytes) { return line + (first + i * job.period) * bytes; },
      [&](int i) { return i + 1 < size ? lanes : job.lineLength - first - i * job.period; });
}

template <Words words>
void depthwiseLines(const DepthwiseJob job) {
  constexpr int64_t inputBytes = words == Words::Float ? 4 : 1;
  const int64_t outputBytes = words == Words::Float || job.finish.keepSums ? 4 : 1;
  for (int64_t y = 0; y < job.lines; ++y) {
    uint8_t* line = job.output + y * job.lineLength * outputBytes;
    for (int64_t vector = 0; vector * lanes < job.period; ++vector) {
      const uint8_t* input = job.input + y * job.inputLineStep + vector * lanes * inputBytes;
      int64_t first = vector * lanes;
      for (; first + 3 * job.period < job.lineLength; first += 4 * job.period, input += 4 * job.inputPeriodStep)
        depthwiseVectors<words, 4>(job, input, vector, line, first);
      if (first + 2 * job.period < job.lineLength)
        depthwiseVectors<words, 3>(job, input, vector, line, first);
      else if (first + job.period < job.lineLength)
        depthwiseVectors<words, 2>(job, input, vector, line, first);
      else if (first < job.lineLength)
        depthwiseVectors<words, 1>(job, input, vector, line, first);
    }
  }
}

inline void convolveDepthwise(const DepthwiseJob& job) {
  job.floats ? depthwiseLines<Words::Float>(job) : depthwiseLines<Words::Pairs>(job);
}

}  // namespace
}  // namespace flatlens::simd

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

/// The same, with one word of inputs for all lanes, in a tile that is `vectors` wide.
template <Words words, int vectors = 1, typename Vector>
[[gnu::always_inline]] inline Vector addProductsAt(Vector sum, const uint8_t* input, Vector weights,
                                                   [[maybe_unused]] int row = 0) {
  if constexpr (words != Words::Float) {
    return addProducts<words>(sum, splat(load<int32_t>(input)), weights);
  } else {
#ifdef __AVX512F__
    // Spreading a number over a register takes an adder's turn on Zen 4, and reading it for each product takes more
    // loads than Zen 5 has time for.
    if (vectors == 1 || row % 2 == 1) return sum + timesNumberAt(input, weights);
#endif
    return sum + splat(load<float>(input)) * weights;
  }
}

template <Words words>
struct Lane {
  using Vector = Ints;
  /// Integer sums start from the bias; float sums must add it last.
  static Ints start(const int32_t* parameters) { return load<Ints>(parameters + Bias * lanes); }
};

template <>
struct Lane<Words::Float> {
  using Vector = Floats;
  static Floats start(const int32_t* /*parameters*/) { return Floats{}; }
};

/// Stores a tile of sums. Those of a row lie side by side from `place(row, bytes of each)`, and `count(row)` count.
template <int vectors, int rows, typename Place, typename Count>
[[gnu::always_inline]] inline void finishSums(const Floats (&sums)[vectors][rows], const int32_t* parameters,
                                              const Finish& finish, Place place, Count count) {
  FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) {
    const auto bias = load<Floats>(parameters + (v * ParameterRows + Bias) * lanes);
    FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) storeClamped(place(r, 4) + 4 * v * lanes, sums[v][r] + bias, finish,
                                                                  v + 1 < vectors ? lanes : count(r) - v * lanes);
  }
}

template <int vectors, int rows, typename Place, typename Count>
[[gnu::always_inline]] inline void finishSums(const Ints (&sums)[vectors][rows], const int32_t* parameters,
                                              const Finish& finish, Place place, Count count) {
  if (finish.keepSums) {
    FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) FLATLENS_UNROLLED for (int r = 0; r < rows; ++r)
        storeWords(place(r, 4) + 4 * v * lanes, sums[v][r], v + 1 < vectors ? lanes : count(r) - v * lanes);
    return;
  }
  const ByteFinish bytes(finish);
  bytes.withScale([&](auto scaleFor) FLATLENS_INLINED {
    const auto scaleOf = [&](int v) FLATLENS_INLINED {
      return scaleFor(parameters + (v < vectors ? v : 0) * ParameterRows * lanes);
    };
    const decltype(scaleOf(0)) scales[] = {scaleOf(0), scaleOf(1), scaleOf(2), scaleOf(3)};
    constexpr int width = vectors == 3 ? 4 : vectors;
    FLATLENS_UNROLLED for (int r = 0; r < rows; r += 4 / width) {
      const auto scaled = [&](int k) FLATLENS_INLINED {
        return k % width < vectors && r + k / width < rows ? scales[k % width](sums[k % width][r + k / width]) : Ints{};
      };
      const Ints packed = bytes.clamped(packBytes(scaled(0), scaled(1), scaled(2), scaled(3)));
      storeQuarters<0, vectors>(place(r, 1), packed, count(r));
      if constexpr (width < 4)
        if (r + 1 < rows) storeQuarters<width, width>(place(r + 1, 1), packed, count(r + 1));
      if constexpr (width == 1) {
        if (r + 2 < rows) storeQuarters<2, 1>(place(r + 2, 1), packed, count(r + 2));
        if (r + 3 < rows) storeQuarters<3, 1>(place(r + 3, 1), packed, count(r + 3));
      }
    }
  });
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
[[gnu::noinline]] void multiplyTiles(const ProductJob& shared, PixelCursor& start, int64_t leave) {
  using Vector = typename Lane<words>::Vector;
  // Copies cannot be changed by the stores below, so they stay in registers.
  const ProductJob job = shared;
  PixelCursor cursor = start;
  while (cursor.left > leave) {
    const uint8_t* inputs[rows];
    uint8_t* outputs[rows];
    Vector sums[vectors][rows];
    const int64_t pixel = job.lines * job.pixels - cursor.left;
    if (cursor.x + rows < job.pixels) {
      FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) {
        inputs[r] = cursor.input, cursor.input += job.inputPixelStep;
        outputs[r] = cursor.output, cursor.output += job.outputPixelStep;
      }
      cursor.x += rows, cursor.left -= rows;
    } else {
      FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) {
        inputs[r] = cursor.input, outputs[r] = cursor.output;
        cursor.advance(job);
      }
    }
    FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) {
      const Vector first = Lane<words>::start(job.parameters + v * ParameterRows * lanes);
      FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) sums[v][r] = first;
    }
    if constexpr (words == Words::Quads)
      if (job.pixelTerms)
        FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v)
            sums[v][r] += job.pixelTerms[smaller(pixel + r, job.lines * job.pixels - 1)];
    const int32_t* panel = job.weights;
    int64_t run = 0;
    do {
      int64_t at = job.runOffsets[run];
      const int64_t end = at + job.runBytes;
      do {
        Vector weights[vectors];
        FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) weights[v] = load<Vector>(panel + v * lanes);
        FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v)
            sums[v][r] = addProductsAt<words, vectors>(sums[v][r], inputs[r] + at, weights[v], r);
        panel += vectors * lanes;
      } while ((at += 4) < end);
    } while (++run < job.runCount);
    // Integers take many registers to finish. Unless they go through memory, the compiler spills inside the loop.
    Vector tile[vectors][rows];
    FLATLENS_UNROLLED for (int v = 0; v < vectors; ++v) FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) tile[v][r] =
        sums[v][r];
    if constexpr (words != Words::Float && rows > 1) asm("" : "+m"(tile));
    finishSums(
        tile, job.parameters, job.finish, [&](int r, int /*bytes*/) { return outputs[r]; },
        [&](int /*r*/) { return job.channels; });
  }
  start = cursor;
}

template <Words words, int vectors = panelVectors>
void multiplyWords(const ProductJob& job) {
  if constexpr (vectors > 1)
    if (job.channels <= (vectors - 1) * lanes) return multiplyWords<words, vectors - 1>(job);
  // Each row of a tile also takes a general register for its pointer.
  constexpr int rows = tileSums / vectors < 8 ? tileSums / vectors : 8;
  PixelCursor cursor{job.input, job.output, job.lines * job.pixels, 0};
  if (cursor.left <= 2) return multiplyTiles<words, 1, vectors>(job, cursor, 0);
  // A low tile would wait for its own sums, so several tiles give up one row each.
  const int64_t lowered = (rows - cursor.left % rows) % rows;
  multiplyTiles<words, rows, vectors>(job, cursor, lowered * (rows - 1));
  if (cursor.left > 0) multiplyTiles<words, rows - 1, vectors>(job, cursor, 0);
}

inline void multiplyPanel(const ProductJob& shared) {
  ProductJob job = shared;
  if (job.pixels == 1) job.inputPixelStep = job.inputLineStep, job.outputPixelStep = job.outputLineStep;
  if (job.inputLineStep == job.pixels * job.inputPixelStep && job.outputLineStep == job.pixels * job.outputPixelStep) {
    job.pixels *= job.lines;
    job.lines = 1;
  }
  if (job.words == Words::Float) return multiplyWords<Words::Float>(job);
  if (job.words == Words::Pairs) return multiplyWords<Words::Pairs>(job);
  multiplyWords<hasQuads ? Words::Quads : Words::Pairs>(job);
}

inline void sumPixels(const ProductJob& shared) {
  constexpr Words words = hasQuads ? Words::Quads : Words::Pairs;
  const ProductJob job = shared;
  const int64_t runWords = job.runBytes / 4;
  uint8_t* output = job.output;
  for (PixelCursor cursor{job.input, job.output, job.lines * job.pixels, 0}; cursor.left > 0; output += 4 * lanes) {
    const int64_t count = cursor.left;
    const uint8_t* inputs[lanes];
    for (const uint8_t*& input : inputs) input = cursor.input, cursor.advance(job);
    Ints sums[lanes] = {};
    for (int64_t run = 0; run < job.runCount; ++run)
      for (int64_t word = 0; word < runWords; word += lanes) {
        const Ints weights = loadWords(reinterpret_cast<const uint8_t*>(job.weights + word), runWords - word);
        _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) sums[i] = addProducts<words>(
            sums[i], loadWords(inputs[i] + job.runOffsets[run] + 4 * word, runWords - word), weights);
      }
    storeWords(output, foldEach(sums, [](Ints a, Ints b) { return a + b; }), count);
  }
}

}  // namespace
}  // namespace flatlens::simd

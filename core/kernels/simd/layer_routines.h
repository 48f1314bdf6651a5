#pragma once

// Lanes hold output channels, so each lane adds its products in the reference kernel's order, rounding each one.

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

/// Each store overruns forwards, so everything is written in rising order.
template <bool widen>
void stageAs(const StageJob job) {
  using Shorts = int16_t __attribute__((vector_size(4 * lanes)));
  constexpr int64_t width = widen ? 2 * lanes : 4 * lanes, growth = widen ? 2 : 1;
  const Ints padding = splat(job.padding * 0x01010101);
  const auto pad = [&](uint8_t* to, const uint8_t* end) {
    for (; to < end; to += sizeof padding) __builtin_memcpy(to, &padding, sizeof padding);
  };
  const auto copy = [&](uint8_t* to, const uint8_t* from) {
    if constexpr (widen) {
      const Shorts value = (reinterpret_cast<Shorts>(loadBytePairs(from)) ^ job.flip) - job.zero;
      __builtin_memcpy(to, &value, sizeof value);
    } else {
      const Ints value = load<Ints>(from) ^ (job.flip * 0x01010101);
      __builtin_memcpy(to, &value, sizeof value);
    }
  };
  for (int64_t line = 0; line < job.lines; ++line) {
    uint8_t* to = job.target + line * job.targetLineStep;
    for (int64_t index = 0; index < job.phaseCount; ++index) {
      const StagePhase phase = job.phases[index];
      pad(to, to + phase.padding);
      to += phase.padding;
      const uint8_t* first = job.source + line * job.sourceLineStep + phase.offset;
      const bool hasRoom = job.sourceEnd - first >= (phase.count - 1) * job.sourceStep + phase.length + width;
      if (hasRoom && phase.length <= width) {
        for (int64_t piece = 0; piece < phase.count; ++piece, to += growth * phase.length)
          copy(to, first + piece * job.sourceStep);
        continue;
      }
      for (int64_t piece = 0; piece < phase.count; ++piece, to += growth * phase.length) {
        const uint8_t* from = first + piece * job.sourceStep;
        const int64_t whole = smaller(phase.length, job.sourceEnd - from - width + 1);
        int64_t i = 0;
        for (; i < whole; i += width) copy(to + growth * i, from + i);
        if (i >= phase.length) continue;
        uint8_t last[width] = {};
        __builtin_memcpy(last, from + i, phase.length - i);
        copy(to + growth * i, last);
      }
    }
    pad(to, job.target + (line + 1) * job.targetLineStep);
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
    FLATLENS_UNROLLED for (int r = 0; r < rows; ++r) storeClamped(
        place(r, 4) + 4 * v * lanes, sums[v][r] + bias, finish, v + 1 < vectors ? lanes : count(r) - v * lanes);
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
    constexpr int rowsAtOnce = 4 / vectors, width = 4 / rowsAtOnce;
    FLATLENS_UNROLLED for (int r = 0; r < rows; r += rowsAtOnce) {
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

/// As one line, if the pixels are evenly spaced.
inline ProductJob straightened(ProductJob job) {
  if (job.pixels == 1) job.inputPixelStep = job.inputLineStep, job.outputPixelStep = job.outputLineStep;
  if (job.inputLineStep == job.pixels * job.inputPixelStep && job.outputLineStep == job.pixels * job.outputPixelStep) {
    job.pixels *= job.lines;
    job.lines = 1;
  }
  return job;
}

inline void multiplyPanel(const ProductJob& shared) {
  const ProductJob job = straightened(shared);
  if (job.words == Words::Float) return multiplyWords<Words::Float>(job);
  if (job.words == Words::Pairs) return multiplyWords<Words::Pairs>(job);
  multiplyWords<hasQuads ? Words::Quads : Words::Pairs>(job);
}

inline void sumPixels(const ProductJob& shared) {
  constexpr Words words = hasQuads ? Words::Quads : Words::Pairs;
  const ProductJob job = straightened(shared);
  const int64_t runWords = job.runBytes / 4;
  for (int64_t line = 0; line < job.lines; ++line)
    forVectors(job.pixels, [&](int64_t first, int64_t count) FLATLENS_INLINED {
      Ints sums[lanes] = {};
      for (int64_t run = 0; run < job.runCount; ++run)
        for (int64_t word = 0; word < runWords; word += lanes) {
          const Ints weights = loadWords(reinterpret_cast<const uint8_t*>(job.weights + word), runWords - word);
          const uint8_t* input =
              job.input + line * job.inputLineStep + first * job.inputPixelStep + job.runOffsets[run] + 4 * word;
          _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) {
            sums[i] = addProducts<words>(sums[i], loadWords(input, runWords - word), weights);
            if (i + 1 < count) input += job.inputPixelStep;
            asm("" : "+r"(input));
          }
        }
      storeWords(job.output + 4 * (line * job.pixels + first), foldEach(sums, [](Ints a, Ints b) { return a + b; }),
                 count);
    });
}

}  // namespace
}  // namespace flatlens::simd

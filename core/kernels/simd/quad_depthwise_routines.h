#pragma once

#include "core/kernels/simd/layer_routines.h"

// A depthwise layer on bytes. One block of a line is taken down through all lines, with its weights in registers.
namespace flatlens::simd {
namespace {

#if defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD)

using Block = Ints[4];

/// The inputs of four taps.
[[gnu::always_inline]] inline void loadZipped(Block& words, const uint8_t* input, const int64_t* offsets) {
  FLATLENS_UNROLLED for (int i = 0; i < 4; ++i) words[i] = load<Ints>(input + offsets[i]);
  zipBytes(words);
}

/// One block of each line.
struct BlockColumn {
  const uint8_t* input;
  const int32_t* weights;
  const int32_t* parameters;
  uint8_t* output;
  int64_t count;

  [[gnu::always_inline]] Ints bias(int v) const {
    return Lane<Words::Quads>::start(parameters + v * ParameterRows * lanes);
  }
  [[gnu::always_inline]] Ints weight(int64_t word, int v) const { return load<Ints>(weights + (4 * word + v) * lanes); }
};

template <bool hasRests, typename Store>
[[gnu::always_inline]] inline void convolveAnyFilter(const DepthwiseJob& job, const BlockColumn& column, Store store) {
  for (int64_t line = 0; line < job.lines; ++line) {
    Block sums, inputs;
    FLATLENS_UNROLLED for (int v = 0; v < 4; ++v) sums[v] = column.bias(v);
    for (int64_t word = 0; word < job.taps / 4; ++word) {
      loadZipped(inputs, column.input + line * job.inputLineStep, job.tapOffsets + 4 * word);
      FLATLENS_UNROLLED for (int v = 0; v < 4; ++v) {
        sums[v] = addQuadProducts(sums[v], inputs[v], column.weight(word, v));
        if constexpr (hasRests) sums[v] = addQuadProducts(sums[v], inputs[v], splat(job.rests[word]));
      }
    }
    store(column.output + line * job.lineLength, sums);
  }
}

/// Each row of inputs is zipped once for all the lines that it meets.
template <bool hasRests, int stride, typename Store>
[[gnu::always_inline]] inline void convolveThreeRows(const DepthwiseJob& job, const BlockColumn& column, Store store) {
  const int64_t offsets[] = {0, job.tapOffsets[1], job.tapOffsets[2], job.tapOffsets[2]}, rowStep = job.tapOffsets[4];
  const Ints rests = splat(hasRests ? job.rests[0] : 0);
  Block weights[3];
  FLATLENS_UNROLLED for (int row = 0; row < 3; ++row) FLATLENS_UNROLLED for (int v = 0; v < 4; ++v) weights[row][v] =
      column.weight(row, v);
  for (int64_t first = 0; first < smaller(job.dilation, job.lines); ++first) {
    const uint8_t* input = column.input + first * job.inputLineStep;
    Block inputs, fromTop, toMiddle;
    const auto nextRow = [&]() FLATLENS_INLINED { loadZipped(inputs, input, offsets), input += rowStep; };
    const auto add = [&](Block& sums, int row, const Block* before) FLATLENS_INLINED {
      FLATLENS_UNROLLED for (int v = 0; v < 4; ++v) {
        sums[v] = addQuadProducts(before ? (*before)[v] : column.bias(v), inputs[v], weights[row][v]);
        if constexpr (hasRests) sums[v] = addQuadProducts(sums[v], inputs[v], rests);
      }
    };
    nextRow(), add(fromTop, 0, nullptr);
    if constexpr (stride == 1) nextRow(), add(toMiddle, 1, &fromTop), add(fromTop, 0, nullptr);
    for (int64_t line = first; line < job.lines; line += job.dilation) {
      if constexpr (stride == 2) nextRow(), add(toMiddle, 1, &fromTop);
      Block sums;
      nextRow(), add(sums, 2, &toMiddle);
      if constexpr (stride == 1) add(toMiddle, 1, &fromTop);
      add(fromTop, 0, nullptr);
      store(column.output + line * job.lineLength, sums);
    }
  }
}

/// `stride` is 0 for any filter.
template <bool hasRests, int stride>
[[gnu::noinline]] void convolveBlocks(const DepthwiseJob& shared) {
  const DepthwiseJob job = shared;
  const ByteFinish bytes(job.finish);
  bytes.withScale([&](auto scaleFor) FLATLENS_INLINED {
    for (int64_t slot = 0; slot < job.period; slot += 4 * lanes) {
      BlockColumn column{job.input + slot, job.weights + slot * job.taps / 4, job.parameters + slot * ParameterRows,
                         job.output + slot, job.lineLength - slot};
      const auto scaleOf = [&](int v)
                               FLATLENS_INLINED { return scaleFor(column.parameters + v * ParameterRows * lanes); };
      const decltype(scaleOf(0)) scales[] = {scaleOf(0), scaleOf(1), scaleOf(2), scaleOf(3)};
      const auto store = [&](uint8_t* to, const Block& sums) FLATLENS_INLINED {
        const Ints packed = packGroups(scales[0](sums[0]), scales[1](sums[1]), scales[2](sums[2]), scales[3](sums[3]));
        storeQuarters<0, 4>(to, bytes.clamped(packed), column.count);
      };
      for (; column.count > 0; column.count -= job.period) {
        if constexpr (stride == 0)
          convolveAnyFilter<hasRests>(job, column, store);
        else
          convolveThreeRows<hasRests, stride>(job, column, store);
        column.input += job.inputPeriodStep, column.output += job.period;
      }
    }
  });
}

inline void convolveQuadDepthwise(const DepthwiseJob& job) {
  if (job.stride == 1) return job.rests ? convolveBlocks<true, 1>(job) : convolveBlocks<false, 1>(job);
  if (job.stride == 2) return job.rests ? convolveBlocks<true, 2>(job) : convolveBlocks<false, 2>(job);
  job.rests ? convolveBlocks<true, 0>(job) : convolveBlocks<false, 0>(job);
}

#endif

}  // namespace
}  // namespace flatlens::simd

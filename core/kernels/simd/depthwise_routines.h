#pragma once

#include "core/kernels/simd/layer_routines.h"
#include "core/kernels/simd/quad_depthwise_routines.h"

namespace flatlens::simd {
namespace {

/// Computes `size` vectors that are one period apart, from element `first` of a line.
template <Words words, int size>
[[gnu::always_inline]] inline void depthwiseVectors(const DepthwiseJob& job, const uint8_t* input, int64_t vector,
                                                    uint8_t* line, int64_t first) {
  using Vector = typename Lane<words>::Vector;
  const int32_t* parameters = job.parameters + vector * ParameterRows * lanes;
  const int32_t* weights = job.weights + vector * job.taps * lanes;
  Vector tile[1][size];
  Vector(&sums)[size] = tile[0];
  FLATLENS_UNROLLED for (int i = 0; i < size; ++i) sums[i] = Lane<words>::start(parameters);
  int64_t tap = 0;
  do {
    const auto weight = load<Vector>(weights + tap * lanes);
    FLATLENS_UNROLLED for (int i = 0; i < size; ++i) {
      const uint8_t* from = input + job.tapOffsets[tap] + i * job.inputPeriodStep;
      if constexpr (words == Words::Float)
        sums[i] = addProducts<words>(sums[i], load<Vector>(from), weight);
      else
        sums[i] = addProducts<words>(sums[i], loadBytes(from, lanes), weight);
    }
  } while (++tap < job.taps);
  finishSums(
      tile, parameters, job.finish, [&](int i, int bytes) { return line + (first + i * job.period) * bytes; },
      [&](int i) { return i + 1 < size ? lanes : job.lineLength - first - i * job.period; });
}

template <Words words, int size>
[[gnu::always_inline]] inline void depthwiseRest(const DepthwiseJob& job, const uint8_t* input, int64_t vector,
                                                 uint8_t* line, int64_t first) {
  if (first + (size - 1) * job.period < job.lineLength)
    depthwiseVectors<words, size>(job, input, vector, line, first);
  else if constexpr (size > 1)
    depthwiseRest<words, size - 1>(job, input, vector, line, first);
}

template <Words words>
void depthwiseLines(const DepthwiseJob job) {
  constexpr int64_t inputBytes = words == Words::Pairs ? 1 : 4, size = 8;
  const int64_t outputBytes = words == Words::Float || job.finish.keepSums ? 4 : 1;
  for (int64_t y = 0; y < job.lines; ++y) {
    uint8_t* line = job.output + y * job.lineLength * outputBytes;
    const uint8_t* source = job.input + y * job.inputLineStep;
    for (int64_t vector = 0; vector * lanes < job.period; ++vector) {
      const uint8_t* input = source + vector * lanes * inputBytes;
      for (int64_t first = vector * lanes; first < job.lineLength;
           first += size * job.period, input += size * job.inputPeriodStep)
        depthwiseRest<words, size>(job, input, vector, line, first);
    }
  }
}

inline void convolveDepthwise(const DepthwiseJob& job) {
#if defined(__AVX512VNNI__) || defined(__ARM_FEATURE_DOTPROD)
  if (job.words == Words::Quads) return convolveQuadDepthwise(job);
#endif
  job.words == Words::Float ? depthwiseLines<Words::Float>(job) : depthwiseLines<Words::Pairs>(job);
}

/// `size` neighbouring pixels, all of which meet the input with the same columns of the filter.
template <int size>
[[gnu::always_inline]] inline void convolvePixels(const DirectDepthwiseJob& job, int64_t x, int64_t firstColumn,
                                                  int64_t endColumn) {
  const int64_t pixelBytes = 4 * job.channels, step = job.stride * pixelBytes;
  const uint8_t* corner = job.input + (x * job.stride - job.padding + firstColumn * job.dilation) * pixelBytes;
  for (int64_t channel = 0; channel < job.channels; channel += lanes) {
    Floats sums[1][size] = {};
    for (int64_t row = 0; row < job.rows; ++row) {
      const uint8_t* from = corner + row * job.rowStep + 4 * channel;
      const int32_t* weights = job.weights + channel * job.taps + (row * job.columns + firstColumn) * lanes;
      for (int64_t column = firstColumn; column < endColumn; ++column) {
        const auto weight = load<Floats>(weights);
        FLATLENS_UNROLLED for (int i = 0; i < size; ++i) sums[0][i] += load<Floats>(from + i * step) * weight;
        weights += lanes, from += job.dilation * pixelBytes;
      }
    }
    finishSums(
        sums, job.parameters + channel * ParameterRows, job.finish,
        [&](int i, int /*bytes*/) { return job.output + (x + i) * pixelBytes + 4 * channel; },
        [](int /*i*/) { return lanes; });
  }
}

template <int size>
[[gnu::always_inline]] inline void convolveInside(const DirectDepthwiseJob& job, int64_t x, int64_t end) {
  for (; x + size <= end; x += size) convolvePixels<size>(job, x, 0, job.columns);
  if constexpr (size > 1) convolveInside<size / 2>(job, x, end);
}

/// For the usual filters, a vector of inputs is read once for all the pixels that it meets. The middle column of each
/// window must lie in the input.
template <int columns, int stride, int size = 7>
[[gnu::always_inline]] inline void convolveSharingInputs(const DirectDepthwiseJob& job, int64_t x = 0) {
  constexpr int span = (size - 1) * stride + columns, margin = columns / 2;
  const int64_t pixelBytes = 4 * job.channels;
  for (; x + size <= job.outputWidth; x += size) {
    const int64_t left = x * stride - job.padding, first = -left, end = job.width - left;
    for (int64_t channel = 0; channel < job.channels; channel += lanes) {
      Floats sums[1][size] = {};
      const int32_t* weights = job.weights + channel * job.taps;
      for (int64_t row = 0; row < job.rows; ++row, weights += columns * lanes) {
        Floats taps[columns];
        FLATLENS_UNROLLED for (int tap = 0; tap < columns; ++tap) taps[tap] = load<Floats>(weights + tap * lanes);
        const uint8_t* from = job.input + (row * job.rowStep + left * pixelBytes + 4 * channel);
        _Pragma("GCC unroll 17") for (int column = 0; column < span; ++column, from += pixelBytes) {
          // Otherwise the compiler keeps a pointer for each column, in memory.
          asm("" : "+r"(from));
          if ((column < margin && column < first) || (column >= span - margin && column >= end)) continue;
          const auto value = load<Floats>(from);
          FLATLENS_UNROLLED for (int tap = column % stride; tap < columns; tap += stride) {
            const int i = (column - tap) / stride;
            if (i >= 0 && i < size) sums[0][i] += value * taps[tap];
          }
        }
      }
      finishSums(
          sums, job.parameters + channel * ParameterRows, job.finish,
          [&](int i, int /*bytes*/) { return job.output + (x + i) * pixelBytes + 4 * channel; },
          [](int /*i*/) { return lanes; });
    }
  }
  if constexpr (size > 1) convolveSharingInputs<columns, stride, size / 2>(job, x);
}

inline void convolveFloatsInPlace(const DirectDepthwiseJob& shared) {
  const DirectDepthwiseJob job = shared;
  if (job.dilation == 1 && job.stride <= 2 && job.padding <= job.columns / 2 &&
      (job.outputWidth - 1) * job.stride - job.padding + job.columns / 2 < job.width) {
    if (job.columns == 3) return job.stride == 1 ? convolveSharingInputs<3, 1>(job) : convolveSharingInputs<3, 2>(job);
    if (job.columns == 5) return job.stride == 1 ? convolveSharingInputs<5, 1>(job) : convolveSharingInputs<5, 2>(job);
  }
  const auto atEdge = [&](int64_t x) {
    int64_t first = 0, end = job.columns;
    while (first < end && x * job.stride - job.padding + first * job.dilation < 0) ++first;
    while (first < end && x * job.stride - job.padding + (end - 1) * job.dilation >= job.width) --end;
    if (end - first == job.columns) return false;
    convolvePixels<1>(job, x, first, end);
    return true;
  };
  int64_t begin = 0, end = job.outputWidth;
  while (begin < end && atEdge(begin)) ++begin;
  while (begin < end && atEdge(end - 1)) --end;
  convolveInside<8>(job, begin, end);
}

}  // namespace
}  // namespace flatlens::simd

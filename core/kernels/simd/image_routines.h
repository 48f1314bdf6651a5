#pragma once

// Pooling and resizing, with the channels of one pixel in the lanes.

#include "core/kernels/simd/vector_math.h"

namespace flatlens::simd {
namespace {

/// Folds each window into `start` and hands the result to `store` with the window's size.
template <typename Vector, typename Fold, typename Store>
void poolWindows(const PoolJob& job, int64_t bytes, Vector start, Fold fold, Store store) {
  for (int64_t x = 0; x < job.outputWidth; ++x) {
    const int64_t left = larger<int64_t>(x * job.stride - job.padding, 0);
    const int64_t right = smaller(x * job.stride - job.padding + job.filter, job.width);
    for (int64_t channel = 0; channel < job.channels; channel += lanes) {
      const int64_t count = job.channels - channel;
      Vector value = start;
      for (int64_t row = 0; row < job.rows; ++row)
        for (int64_t column = left; column < right; ++column)
          value = fold(value, job.input + ((row * job.width + column) * job.channels + channel) * bytes, count);
      store(job.output + (x * job.channels + channel) * bytes, value, static_cast<int32_t>(job.rows * (right - left)),
            count);
    }
  }
}

inline void poolLine(const PoolJob& shared) {
  const PoolJob job = shared;
  if (job.element == Element::Float) {
    return poolWindows(
        job, 4, splat(job.average ? 0 : -__FLT_MAX__),
        [&](Floats value, const uint8_t* from, int64_t count) {
          const Floats next = asFloats(loadWords(from, count));
          return job.average ? value + next : larger(value, next);
        },
        [&](uint8_t* to, Floats value, int32_t size, int64_t count) {
          storeClamped(to, job.average ? value / static_cast<float>(size) : value, job.finish, count);
        });
  }
  poolWindows(
      job, 1, splat(job.average ? 0 : -128),
      [&](Ints value, const uint8_t* from, int64_t count) {
        const Ints next = loadNumbers(from, count, signBitOf(job.element));
        return job.average ? value + next : larger(value, next);
      },
      [&](uint8_t* to, Ints value, int32_t size, int64_t count) {
        // Below 2^24, a float quotient truncates to the integer one.
        if (job.average)
          value = truncated(toFloats(value > 0 ? value + size / 2 : value - size / 2) / static_cast<float>(size));
        storeClamped(to, value, job.finish, count);
      });
}

template <Element element, bool fixedPoint>
void resizePixels(const ResizeJob job) {
  constexpr int64_t bytes = element == Element::Float ? 4 : 1;
  const int64_t pixelBytes = job.channels * bytes;
  const uint8_t* top = job.image + job.row.low * job.width * pixelBytes;
  const uint8_t* bottom = job.image + job.row.high * job.width * pixelBytes;
  const int32_t one = 1 << job.weightBits;
  const float y = job.row.weight;
  for (int64_t pixel = 0, end = 0; pixel < job.outputWidth; pixel = end) {
    // An enlarged picture blends the same four for many pixels.
    const BlendStep first = job.columns[pixel];
    while (end < job.outputWidth && job.columns[end].low == first.low && job.columns[end].high == first.high) ++end;
    for (int64_t channel = 0; channel < job.channels; channel += lanes) {
      const int64_t count = job.channels - channel;
      const int64_t left = first.low * pixelBytes + channel * bytes;
      const int64_t right = first.high * pixelBytes + channel * bytes;
      uint8_t* to = job.output + pixel * pixelBytes + channel * bytes;
      if constexpr (fixedPoint) {
        const auto at = [&](int64_t offset) {
          return loadNumbers(top + offset, count, signBitOf(element)) * (one - job.row.fixedWeight) +
                 loadNumbers(bottom + offset, count, signBitOf(element)) * job.row.fixedWeight;
        };
        const Ints start = at(left) * one, rise = at(right) - at(left);
        for (int64_t i = pixel; i < end; ++i, to += pixelBytes) {
          const Ints sum = start + rise * job.columns[i].fixedWeight;
          storeBytes(to, (sum + (sum >> 31 & (job.tiesUpward ? 0 : -1)) + one * one / 2) >> 2 * job.weightBits, count);
        }
      } else {
        const auto at = [&](const uint8_t* from) {
          return bytes == 4 ? asFloats(loadWords(from, count)) : toFloats(loadBytes(from, count));
        };
        const Floats topLeft = at(top + left) * (1 - y), bottomLeft = at(bottom + left) * y;
        const Floats topRight = at(top + right) * (1 - y), bottomRight = at(bottom + right) * y;
        for (int64_t i = pixel; i < end; ++i, to += pixelBytes) {
          const Floats x = splat(job.columns[i].weight);
          Floats sum = fusedMultiplyAdd(topLeft, 1 - x, bottomLeft * (1 - x));
          sum = fusedMultiplyAdd(bottomRight, x, fusedMultiplyAdd(topRight, x, sum));
          if constexpr (element == Element::Float)
            storeWords(to, asBits(sum), count);
          else
            storeBytes(to, smaller(larger(truncated(sum + 0.5F), Ints{}), splat(255)), count);
        }
      }
    }
  }
}

inline void resizeLine(const ResizeJob& job) {
  switch (job.element) {
    case Element::Float: return resizePixels<Element::Float, false>(job);
    case Element::Int8: return resizePixels<Element::Int8, true>(job);
    case Element::UInt8:
      return job.weightBits > 0 ? resizePixels<Element::UInt8, true>(job) : resizePixels<Element::UInt8, false>(job);
  }
}

}  // namespace
}  // namespace flatlens::simd

#pragma once

#include "core/ops/op_spec.h"

namespace flatlens {

/// A stretch of an image's lines, from line `first` on.
struct Lines {
  std::span<const uint8_t> bytes;
  int64_t first = 0;
};

/// An Evaluate for one NHWC image that can also compute any stretch of its output's lines. A run takes large images
/// through several such kernels a few lines at a time, so that they stay in the cache.
struct LineKernel {
  Evaluate whole;
  /// Output line y reads `span` input lines from `y * stride - padding`, as far as they exist.
  int64_t stride, padding, span;
  std::function<void(Lines input, int64_t first, int64_t count, uint8_t* output)> lines;

  void operator()(KernelCall& call) const { whole(call); }
};

}  // namespace flatlens

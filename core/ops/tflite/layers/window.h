#pragma once

#include "core/ops/op_context.h"

// How a filter or a pooling window slides over an image.
namespace flatlens {

/// Output position o and tap t meet input position `o * stride - padding + t * dilation`. In a transposed
/// convolution, input and output swap places in that formula.
struct WindowAxis {
  int32_t input = 1;
  int32_t filter = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t padding = 0;  ///< before the first position
  int32_t output = 1;

  int64_t origin(int64_t position) const { return position * stride - padding; }
  /// From the first tap to the last.
  int64_t span() const { return (int64_t{filter} - 1) * dilation + 1; }
};

/// Derives the padding and the output size. Fails on sizes, strides and dilations that make no window.
WindowAxis slideWindow(int32_t input, int64_t filter, int64_t stride, int64_t dilation, bool samePadding);

/// Whether the option `padding` is SAME. Fails unless it is that or VALID.
bool hasSamePadding(const Record& options);

/// A batch of images in NHWC or NDHWC order. In two dimensions, `depth` has size 1.
struct Window {
  int32_t batches = 0;
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
  int32_t inputChannels = 0;

  int64_t taps() const { return int64_t{depth.filter} * height.filter * width.filter; }
  int64_t outputPixels() const { return int64_t{batches} * depth.output * height.output * width.output; }
  Shape outputImage(int32_t channels) const { return {batches, height.output, width.output, channels}; }
};

/// The custom options of MediaPipe's operators, which are the bytes of a C structure rather than a FlexBuffer.
struct PackedWindowOptions {
  bool samePadding;
  int32_t strideWidth;
  int32_t strideHeight;
  int32_t filterWidth;  ///< this and the rest only for pooling
  int32_t filterHeight;
  int32_t activation;
};
PackedWindowOptions packedWindowOptions(const Operator& op, bool pooling);

}  // namespace flatlens

#pragma once

#include <vector>

#include "core/ops/tflite/layers/layer.h"

namespace flatlens::fast {

/// An ordinary 2-D convolution that computes part of a layer's output. Places and steps count elements.
struct LayerPart {
  int64_t batches = 1;
  WindowAxis height;
  WindowAxis width;
  bool depthwise = false;

  int64_t firstInput = 0;
  int32_t inputChannels = 0;
  int64_t inputPixelStep = 0;

  int32_t firstChannel = 0;
  int32_t channels = 0;
  int64_t firstOutput = 0;
  int64_t outputPixelStep = 0;
  int64_t outputLineStep = 0;
  int64_t outputBatchStep = 0;

  int64_t firstWeight = 0;
  int64_t weightRowStep = 0;
  int64_t weightColumnStep = 0;
  int64_t weightInputStep = 0;
  int64_t weightChannelStep = 0;

  /// The width of the input that the windows cover, padding included.
  int64_t coveredWidth() const { return (int64_t{width.output} - 1) * width.stride + width.span(); }
  bool readsPadding() const;
};

/// A layer as parts: one for each group, each phase of a transposed convolution, or each pair of matrices.
struct LayerParts {
  std::vector<LayerPart> parts;  ///< none when the layer cannot be split so
  /// What the parts expect to have been done to the input first.
  int32_t repeats = 1;         ///< each element this many times: a depth multiplier
  int64_t transposedRows = 0;  ///< matrices of [depth, rows] made [rows, depth]
};

LayerParts splitLayer(const OpContext& context);

}  // namespace flatlens::fast

#pragma once

#include "core/ops/window.h"

// The sizes of convolutions and matrix products, checked once for the shape rules, the kernels and the cost.
namespace flatlens {

/// Which of an operator's inputs is which. The bias may be absent.
struct LayerOperands {
  int input = 0;
  int weights = 1;
  int bias = 2;
};
LayerOperands layerOperands(std::string_view type);

/// Any convolution. A depthwise one has a group for each input channel.
struct Convolution : Window {
  bool transposed = false;
  int32_t outputChannels = 0;
  int32_t groups = 1;
  /// How far apart neighbours along each axis are in the filter.
  int64_t outputChannelStep = 0;
  int64_t tapStep = 0;
  int64_t inputChannelStep = 0;
  Shape outputShape;

  int32_t groupInputs() const { return inputChannels / groups; }
  int32_t groupOutputs() const { return outputChannels / groups; }
};

/// For the five builtin convolutions and Convolution2DTransposeBias.
Convolution convolutionOf(const OpContext& context);

/// A batch of products [rows, depth] x [depth, columns].
struct MatrixProduct {
  int64_t rows = 0;
  int32_t depth = 0;
  int32_t columns = 0;
  bool inputTransposed = false;    ///< stored as [depth, rows]
  bool weightsTransposed = false;  ///< stored as [columns, depth]
  Shape inputBatches;              ///< these two broadcast to the output's leading axes, and have as many
  Shape weightBatches;
  Shape outputShape;

  int64_t batches() const { return elementCount(std::span(outputShape).first(inputBatches.size())); }
  /// Which matrix of an operand with those leading axes takes part in product number `batch`.
  int64_t matrixOf(const Shape& operandBatches, int64_t batch) const;
};

/// For FULLY_CONNECTED and BATCH_MATMUL.
MatrixProduct matrixProductOf(const OpContext& context);

}  // namespace flatlens

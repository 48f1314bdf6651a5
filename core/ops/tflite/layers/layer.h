#pragma once

#include "core/ops/op_spec.h"
#include "core/ops/tflite/layers/window.h"

// The sizes of convolutions and matrix products, checked once for the shape rules, the kernels and the cost.
namespace flatlens {

/// Which of an operator's inputs is which. The bias may be absent.
struct LayerOperands {
  int input = 0;
  int weights = 1;
  int bias = 2;
};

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

/// What tells one layer from another.
struct LayerForm {
  /// How LiteRT computes float activations by integer weights.
  enum class Hybrid : uint8_t {
    Never,
    ByOption,  ///< the option says whether the input is quantized asymmetrically
    Asymmetric,
    EachProduct,  ///< asymmetric, and each product is scaled before the sum
    ByScales,     ///< symmetric for weights with one scale, else asymmetric with their scale first
  };

  Convolution (*convolution)(const OpContext&) = nullptr;  ///< this or the next
  MatrixProduct (*product)(const OpContext&) = nullptr;
  LayerOperands operands;
  int channelAxis = 0;  ///< the weights' axis of output channels; a negative one counts from the end
  Hybrid hybrid = Hybrid::Never;
  bool activates = true;  ///< it has a fused activation, and without one still limits floats to the finite range
  bool depthwise = false;
};

inline const LayerForm& layerForm(const OpContext& context) { return *context.spec().formAs<LayerForm>(); }

/// Checks the operands' types and the bias, and gives the output's type.
ElementType layerOutputType(const OpContext& c, int32_t channels);

Evaluate prepareLayer(const KernelSetup& setup);
Explanation explainLayer(const KernelSetup& setup, int64_t element);

namespace fast {
Evaluate prepareLayer(const KernelSetup& setup, const simd::Routines& routines);
}

}  // namespace flatlens

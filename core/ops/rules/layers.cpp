#include "core/ops/families.h"
#include "core/ops/layer_geometry.h"

namespace flatlens {
namespace {

/// Checks the operands' types and the bias, and gives the output's type.
ElementType layerOutputType(const OpContext& c, int32_t channels) {
  const LayerOperands at = layerOperands(c.op().type());
  const ElementType input = c.type(at.input);
  const ElementType weights = c.type(at.weights);
  const bool quantized = isQuantizedType(input);
  require(quantized || isFloat(input), "its input cannot have the type {}", input);
  require(!quantized || isInteger(weights), "its input is {} but its weights are {}", input, weights);
  if (c.hasInput(at.bias)) {
    const ElementType bias = c.type(at.bias);
    require(quantized ? isInteger(bias) : isFloat(bias), "its input is {} but its bias is {}", input, bias);
    if (elementCount(c.shape(at.bias)) != channels)
      fail("its bias has the shape {} but its output has {} channels", shapeText(c.shape(at.bias)), channels);
  }
  return input;
}

OutputTypes convolutionRule(const OpContext& c) {
  const Convolution conv = convolutionOf(c);
  return {{layerOutputType(c, conv.outputChannels), conv.outputShape}};
}

OutputTypes matrixProductRule(const OpContext& c) {
  const MatrixProduct product = matrixProductOf(c);
  ElementType type = layerOutputType(c, product.columns);
  // Two products may widen: the gates of a quantized LSTM, and the raw sums of a BATCH_MATMUL.
  const ElementType declared = c.declaredOutput(0).type;
  if (c.op().type() == "FULLY_CONNECTED" ? type == ElementType::UInt8 && declared == ElementType::Int16
                                         : type == ElementType::Int8 && declared == ElementType::Int32)
    type = declared;
  OutputTypes outputs{{type, product.outputShape}};
  if (c.outputCount() > 1) outputs.push_back(c.declaredOutput(1).arrayType());
  return outputs;
}

OutputTypes densifyRule(const OpContext& c) { return {c.arrayType(0)}; }

}  // namespace

std::vector<OpSpec> layerOps() {
  constexpr Category layer = Category::Layer;
  return {
      {"CONV_2D", layer, "input filter bias?", "output", "Conv2DOptions", convolutionRule,
       "Slides filters over an image; each gives one output channel."},
      {"DEPTHWISE_CONV_2D", layer, "input filter bias?", "output", "DepthwiseConv2DOptions", convolutionRule,
       "Slides filters over each channel of an image separately."},
      {"TRANSPOSE_CONV", layer, "output_shape filter input bias?", "output", "TransposeConvOptions", convolutionRule,
       "Spreads each pixel over a window of a larger image, weighted by filters."},
      {"CUSTOM:Convolution2DTransposeBias", layer, "input filter bias", "output", "", convolutionRule,
       "MediaPipe's transposed convolution with a bias."},
      {"CONV_3D", layer, "input filter bias?", "output", "Conv3DOptions", convolutionRule,
       "Slides filters over a volume; each gives one output channel."},
      {"CONV_3D_TRANSPOSE", layer, "output_shape filter input bias?", "output", "Conv3DOptions", convolutionRule,
       "Spreads each voxel over a window of a larger volume, weighted by filters."},
      {"FULLY_CONNECTED", layer, "input weights bias?", "output workspace?", "FullyConnectedOptions", matrixProductRule,
       "Multiplies each row of the input by a matrix of weights and adds a bias."},
      {"BATCH_MATMUL", layer, "x y", "output", "BatchMatMulOptions", matrixProductRule,
       "Multiplies the matrices in the last two axes, broadcasting the others."},
      {"DENSIFY", Category::Quantization, "input", "output", "DensifyOptions", densifyRule,
       "Fills in the zeros that a sparse constant leaves out."},
  };
}

}  // namespace flatlens

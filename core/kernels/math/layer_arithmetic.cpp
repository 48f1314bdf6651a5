#include "core/kernels/math/layer_arithmetic.h"

#include <cmath>

#include "core/kernels/math/affine.h"
#include "core/model/constants.h"

namespace flatlens {
namespace {

bool isMatrixProduct(const KernelSetup& setup) {
  return setup.op().type() == "FULLY_CONNECTED" || setup.op().type() == "BATCH_MATMUL";
}

const Quantization& checkedWeightQuantization(const KernelSetup& setup, int32_t channels) {
  const Quantization& weights = setup.quantization(1);
  if (weights.details()) fail("its weights have {}, which it cannot compute with", weights.details().type()->name);
  require(weights.isAffine(), "its {} weights have no scale", setup.type(1));
  require(!weights.isPerChannel() || std::ssize(weights.scales) == channels,
          "its weights have {} scales but its output has {} channels", weights.scales.size(), channels);
  return weights;
}

bool hasWideSums(const KernelSetup& setup, int bias) {
  if (setup.hasInput(bias)) {
    const ElementType type = setup.type(bias);
    require(type == ElementType::Int32 || (type == ElementType::Int64 &&
                                           setup.type(layerOperands(setup.op().type()).input) == ElementType::Int16),
            "its bias cannot have the type {}", type);
    return type == ElementType::Int64;
  }
  if (setup.type(layerOperands(setup.op().type()).input) != ElementType::Int16) return false;
  const bool hasOption = setup.op().type() != "DEPTHWISE_CONV_2D" && setup.op().type() != "BATCH_MATMUL";
  return !hasOption || setup.options().integer("quantized_bias_type") != static_cast<int>(ElementType::Int32);
}

void useIntegers(LayerArithmetic& result, const KernelSetup& setup, int32_t channels) {
  const ElementType inputType = setup.type(result.operands.input);
  const ElementType weightType = memoryType(setup.type(1));
  require(weightType == inputType || (inputType == ElementType::Int16 && weightType == ElementType::Int8),
          "it cannot multiply {} by {}", inputType, setup.type(1));
  result.kind = LayerArithmetic::Kind::Integer;
  result.weightZeros.resize(channels);
  if (setup.outputType() == ElementType::Int32) return;

  const Quantization& input = setup.quantization(result.operands.input);
  const Quantization& weights = checkedWeightQuantization(setup, channels);
  const Quantization& output = setup.outputQuantization();
  require(input.isAffine(), "its {} input has no scale", inputType);

  result.inputZero = input.zeroPoint();
  result.outputZero = Affine::ofOutput(setup).zeroPoint;
  result.wide = hasWideSums(setup, result.operands.bias);
  result.storedClamp = quantizedClamp(result.activation, setup.outputType(), output);

  // LiteRT's per-tensor kernels multiply the scales in float32. Its per-channel ones, which serve every signed
  // convolution, do it in double and take the weights to be symmetric.
  const bool isUnsigned = inputType == ElementType::UInt8;
  const bool perTensor = !weights.isPerChannel() && (isUnsigned || isMatrixProduct(setup));
  for (int32_t channel = 0; channel < channels; ++channel) {
    const double product = perTensor ? input.scale() * weights.scale() : double{input.scale()} * weights.scale(channel);
    require(product >= 0, "the scales of its input and weights multiply to {}", product);
    result.multipliers.push_back(Multiplier::of(product / output.scale()));
    // 2-bit weights are newer than TensorFlow Lite 2.19.1, and the LiteRT that has them scales in double.
    if (setup.type(1) == ElementType::Int2)
      result.realMultipliers.push_back(double{input.scale()} * weights.scale(channel) / output.scale());
    if (perTensor || isUnsigned) result.weightZeros[channel] = weights.zeroPoint(channel);
  }
}

void useHybrid(LayerArithmetic& result, const KernelSetup& setup, int32_t channels) {
  const Quantization& weights = checkedWeightQuantization(setup, channels);
  result.kind = LayerArithmetic::Kind::Hybrid;
  for (int32_t channel = 0; channel < channels; ++channel) result.weightScales.push_back(weights.scale(channel));
  result.asymmetricInput = !isMatrixProduct(setup) || setup.options().flag("asymmetric_quantize_inputs");
  if (setup.op().type() == "TRANSPOSE_CONV") result.scaling = LayerArithmetic::Scaling::EachProduct;
  if (setup.op().type() != "CONV_2D") return;
  const bool oneScale = std::ranges::count(weights.scales, weights.scale()) == std::ssize(weights.scales);
  if (oneScale && setup.shape(0).back() == setup.shape(1).back())
    result.asymmetricInput = false;
  else
    result.scaling = LayerArithmetic::Scaling::WeightsFirst;
}

void useBlockwise(LayerArithmetic& result, const KernelSetup& setup) {
  const Record& details = setup.quantization(1).details();
  result.kind = LayerArithmetic::Kind::Blockwise;
  result.asymmetricInput = true;
  result.blockSize = static_cast<int32_t>(details.integer("block_size"));
  const int32_t depth = setup.shape(1).back();
  require(result.blockSize > 0 && depth % result.blockSize == 0, "rows of {} weights cannot be cut into blocks of {}",
          depth, result.blockSize);
  const int64_t blocks = elementCount(setup.shape(1)) / result.blockSize;
  const auto perBlock = [&](std::string_view field) {
    Array values = decodeConstant(setup.model(), setup.subgraph().tensors[TensorId(details.integer(field))]);
    require(values.size() == blocks, "its weights have {} blocks but {} {}", blocks, values.size(), field);
    return values;
  };
  const Array scales = perBlock("scales");
  dispatch<Half, float, BFloat16>(scales.type(), [&]<typename T>() {
    for (const T scale : scales.values<T>()) result.weightScales.push_back(static_cast<float>(scale));
  });
  if (!TensorId(details.integer("zero_points"))) return;
  const Array zeros = perBlock("zero_points");
  for (int64_t i = 0; i < blocks; ++i) {
    const double zero = zeros.number(i);
    require(std::abs(zero) <= 255, "its weights have the zero point {}", zero);
    result.weightZeros.push_back(static_cast<int32_t>(zero));
  }
}

}  // namespace

LayerArithmetic layerArithmetic(const KernelSetup& setup) {
  const std::string& type = setup.op().type();
  LayerArithmetic result{.operands = layerOperands(type)};
  if (type == "FULLY_CONNECTED")
    require(setup.options().integer("weights_format") == 0 && setup.outputCount() == 1,
            "its weights are shuffled, which flatlens cannot compute with");
  const Activation activation = type == "BATCH_MATMUL" ? Activation::None : fusedActivation(setup.options());
  if (activation <= Activation::Relu6) result.activation = activation;
  result.realClamp = floatClamp(result.activation);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  if (type == "BATCH_MATMUL" || type.starts_with("CUSTOM:")) result.realClamp = {-infinity, infinity};

  const int32_t channels = setup.outputShape().back();
  const ElementType input = setup.type(result.operands.input);
  const ElementType weights = memoryType(setup.type(1));
  const bool floatOnly = type.starts_with("CONV_3D") || type.starts_with("CUSTOM:");
  if (!isFloat(input) && !floatOnly) {
    useIntegers(result, setup, channels);
    return result;
  }
  const bool byteWeights = weights == ElementType::Int8 || setup.type(1) == ElementType::UInt8;
  require(input == ElementType::Float32 && (weights == input || (byteWeights && !floatOnly)),
          "it cannot multiply {} by {}", input, setup.type(1));
  if (setup.hasInput(result.operands.bias))
    require(setup.type(result.operands.bias) == input, "its bias cannot have the type {}",
            setup.type(result.operands.bias));
  if (!byteWeights) return result;
  if (type == "FULLY_CONNECTED" && setup.quantization(1).details().is("BlockwiseQuantization"))
    useBlockwise(result, setup);
  else
    useHybrid(result, setup, channels);
  // This kernel alone applies TANH and SIGN_BIT, and lets infinity through an activation that has no limit.
  if (type == "FULLY_CONNECTED") {
    result.activation = activation;
    if (result.realClamp.max == std::numeric_limits<float>::max()) result.realClamp.max = infinity;
    if (result.realClamp.min == std::numeric_limits<float>::lowest()) result.realClamp.min = -infinity;
  }
  return result;
}

}  // namespace flatlens

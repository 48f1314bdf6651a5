#include "core/ops/tflite/layers/layer_arithmetic.h"

#include <cmath>

#include "core/model/constants.h"
#include "core/ops/affine.h"

namespace flatlens {
namespace {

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
    require(type == ElementType::Int32 || ((type == ElementType::Int64 || type == ElementType::Int16) &&
                                           setup.type(layerForm(setup).operands.input) == ElementType::Int16),
            "its bias cannot have the type {}", type);
    return type != ElementType::Int32;
  }
  if (setup.type(layerForm(setup).operands.input) != ElementType::Int16) return false;
  // The matrix libraries that round so have 32-bit sums only.
  if (setup.variant().rounding == Rounding::Once || setup.variant().rounding == Rounding::TiesUpward) return false;
  const bool hasOption = setup.options() && setup.options().type()->find("quantized_bias_type");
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
  result.storedClamp = setup.storedLimits(result.activation);

  // LiteRT's per-tensor kernels multiply the scales in float32. Its per-channel ones, which serve every signed
  // convolution, do it in double and take the weights to be symmetric.
  const bool isUnsigned = inputType == ElementType::UInt8;
  const bool perTensor = !weights.isPerChannel() && (isUnsigned || layerForm(setup).product);
  for (int32_t channel = 0; channel < channels; ++channel) {
    const double product = double{input.scale()} * weights.scale(channel);
    require(product >= 0, "the scales of its input and weights multiply to {}", product);
    // 2-bit weights are newer than TensorFlow Lite 2.19.1, and the LiteRT that has them scales in double.
    result.multipliers.push_back(setup.type(1) == ElementType::Int2 && setup.variant().rounding == Rounding::Twice
                                     ? Multiplier::of(product / output.scale(), Rounding::Float64)
                                     : setup.multiplier(input.scale(), weights.scale(channel), output.scale(),
                                                        perTensor ? ScaleMath::ProductInFloat32 : ScaleMath::Float64));
    if (perTensor || isUnsigned) result.weightZeros[channel] = weights.zeroPoint(channel);
  }
}

void useHybrid(LayerArithmetic& result, const KernelSetup& setup, int32_t channels) {
  const Quantization& weights = checkedWeightQuantization(setup, channels);
  result.kind = LayerArithmetic::Kind::Hybrid;
  for (int32_t channel = 0; channel < channels; ++channel) result.weightScales.push_back(weights.scale(channel));
  const LayerForm::Hybrid form = layerForm(setup).hybrid;
  const bool isAsymmetric = form != LayerForm::Hybrid::ByOption || setup.options().flag("asymmetric_quantize_inputs");
  result.rowRule = setup.variant().rowRule.value_or(isAsymmetric ? RowRule::Asymmetric : RowRule::Symmetric);
  if (setup.variant().rowRule) return;
  if (form == LayerForm::Hybrid::EachProduct) result.scaling = LayerArithmetic::Scaling::EachProduct;
  if (form != LayerForm::Hybrid::ByScales) return;
  const bool oneScale = std::ranges::count(weights.scales, weights.scale()) == std::ssize(weights.scales);
  if (oneScale && setup.shape(0).back() == setup.shape(1).back())
    result.rowRule = RowRule::Symmetric;
  else
    result.scaling = LayerArithmetic::Scaling::WeightsFirst;
}

void useBlockwise(LayerArithmetic& result, const KernelSetup& setup) {
  const Record& details = setup.quantization(1).details();
  result.kind = LayerArithmetic::Kind::Blockwise;
  result.rowRule = setup.variant().rowRule.value_or(RowRule::Asymmetric);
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
  // The kernels that quantize so also keep these scales in bfloat16.
  const bool rounds = result.rowRule == RowRule::TiesToEven;
  dispatch<Half, float, BFloat16>(scales.type(), [&]<typename T>() {
    result.blockScale = [scales, values = scales.values<T>(), rounds](int64_t block) {
      const auto scale = static_cast<float>(values[block]);
      return rounds ? static_cast<float>(BFloat16(scale)) : scale;
    };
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

ElementType layerOutputType(const OpContext& c, int32_t channels) {
  const LayerOperands at = layerForm(c).operands;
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

LayerArithmetic layerArithmetic(const KernelSetup& setup) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const LayerForm& form = layerForm(setup);
  LayerArithmetic result{.operands = form.operands, .realClamp = {-infinity, infinity}};
  const int32_t channels = setup.outputShape().back();
  const ElementType input = setup.type(form.operands.input);
  const ElementType weights = memoryType(setup.type(1));
  const bool isHybrid = isFloat(input) && (weights == ElementType::Int8 || setup.type(1) == ElementType::UInt8);
  // The hybrid FULLY_CONNECTED alone has blocks, applies TANH and SIGN_BIT, and lets infinity through an activation
  // that has no limit.
  const bool isHybridDense = isHybrid && form.product && form.activates;
  if (form.activates) {
    result.activation = isHybridDense ? fusedActivation(setup.options()) : limitingActivation(setup.options());
    const Clamp<float> clamp = setup.realLimits(result.activation);
    if (!isHybridDense || clamp.min > std::numeric_limits<float>::lowest()) result.realClamp.min = clamp.min;
    if (!isHybridDense || clamp.max < std::numeric_limits<float>::max()) result.realClamp.max = clamp.max;
  }
  if (!isFloat(input)) {
    useIntegers(result, setup, channels);
    return result;
  }
  require(weights == input || (isHybrid && form.hybrid != LayerForm::Hybrid::Never), "it cannot multiply {} by {}",
          input, setup.type(1));
  if (setup.hasInput(form.operands.bias))
    require(setup.type(form.operands.bias) == input, "its bias cannot have the type {}",
            setup.type(form.operands.bias));
  if (isHybridDense && setup.quantization(1).details().is("BlockwiseQuantization"))
    useBlockwise(result, setup);
  else if (isHybrid)
    useHybrid(result, setup, channels);
  return result;
}

}  // namespace flatlens

#include "core/targets/litert/builtin_kernels.h"

#include "core/kernels/fixed_point.h"
#include "core/kernels/scale_math.h"
#include "core/ops/affine.h"
#include "core/ops/cost.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/reduce/quantized_sums.h"
#include "core/ops/tflite/reduce/rows.h"

namespace flatlens {
namespace {

/// Vector code takes whole blocks, and the elements that are left over take another formula.
ElementMap inBlocks(const KernelSetup& op, int64_t block, ElementMap vectors, ElementMap rest) {
  return [vectors = std::move(vectors), rest = std::move(rest), end = elementCount(op.outputShape()) / block * block,
          inputSize = elementSize(op.type(0)), outputSize = elementSize(op.outputType())](const ElementRun& run) {
    const int64_t count = std::clamp<int64_t>(end - run.first, 0, run.count);
    if (count > 0) vectors({run.inputs, run.output, run.first, count, run.trace});
    if (count == run.count) return;
    std::vector<ElementRun::Input> inputs;
    for (const auto [data, step] : run.inputs)
      inputs.push_back({static_cast<const uint8_t*>(data) + count * step * inputSize, step});
    rest({inputs, static_cast<uint8_t*>(run.output) + count * outputSize, run.first + count, run.count - count,
          run.trace});
  };
}

ElementMap requantizeInBlocks(const KernelSetup& op) {
  const auto prepare = op.spec().formAs<ElementwiseForm>()->prepare;
  const KernelVariant inVectors{.rounding = Rounding::TiesUpward};
  const OutputTypes outputs{op.outputArrayType()};
  return inBlocks(op, 16, prepare({op, outputs, inVectors}), prepare({op, outputs}));
}

ElementMap quantizeInBlocks(const KernelSetup& op) {
  const QuantizeStage byInverse{Affine::ofOutput(op).scale, StoreStage::of(op), true};
  const auto inDouble = [byInverse](float x, Trace trace) {
    const double steps = trace("scale", double{x} / byInverse.scale, "{} / {} in float64", x, byInverse.scale);
    return byInverse.store(trace("rounding", saturateToInt32(std::round(steps)), "{} with ties away from zero", steps),
                           trace);
  };
  return dispatch<int8_t, uint8_t, int16_t>(op.outputType(), [&]<typename T>() {
    return inBlocks(op, 8, mapUnary<float, T>([byInverse](float x, Trace trace) { return byInverse(x, trace); }),
                    mapUnary<float, T>(inDouble));
  });
}

ElementMap addInBlocks(const KernelSetup& op) {
  const QuantizedAdd plain = QuantizedAdd::of(op, false);
  QuantizedAdd inVectors = plain;
  inVectors.a.multiplier.rounding = inVectors.b.multiplier.rounding = Rounding::Once;
  const bool isByShifts = plain.a.headroom == 1;
  if (isByShifts || op.shape(0) != op.shape(1)) return mapQuantizedPair(op, plain);
  return inBlocks(op, 16, mapQuantizedPair(op, inVectors), mapQuantizedPair(op, plain));
}

/// For scales that are powers of two, which it takes in gemmlowp's fixed point instead of by a table.
ElementMap sigmoidOfQ12(const KernelSetup& op) {
  requireFixedOutput(op);
  return mapUnary<int16_t>(fixedSigmoid);
}

ElementMap tanhOfQ12(const KernelSetup& op) {
  requireFixedOutput(op);
  const int factor = powerOfTwoExponent(Affine::ofInput(op).scale) == -11 ? 2 : 1;
  return mapUnary<int16_t>(
      [factor, tanh = fixedTanh(3)](int16_t x) { return tanh(clampToType<int16_t>(int64_t{x} * factor)); });
}

/// exp(beta * real difference), by the distance below a row's maximum.
std::array<float, 256> exponentialsOf(const KernelSetup& op, float beta) {
  const float step = -Affine::ofInput(op).scale * beta;
  std::array<float, 256> table{};
  for (int distance = 0; distance < 256; ++distance) table[distance] = std::exp(step * distance);
  return table;
}

template <typename T>
float sumOfRow(std::span<const T> row, T maximum, const std::array<float, 256>& exponentials) {
  float sum = 0;
  for (const T value : row) sum += exponentials[maximum - value];
  return sum;
}

template <typename In, typename Out>
Evaluate softmaxInFloat(const KernelSetup& op) {
  return mapRows<In, Out>([table = exponentialsOf(op, op.options().real("beta")), output = Affine::ofOutput(op)](
                              std::span<const In> in, std::span<Out> out) {
    const In maximum = std::ranges::max(in);
    const float inverse = 1 / (sumOfRow(in, maximum, table) * output.scale);
    for (size_t i = 0; i < in.size(); ++i) {
      const float steps = table[maximum - in[i]] * inverse;
      out[i] = clampToType<Out>(std::is_same_v<Out, uint8_t>
                                    ? saturateToInt32(steps + 0.5F)
                                    : int64_t{saturateToInt32(std::round(steps))} + output.zeroPoint);
    }
  });
}

/// On Arm64 the exponentials have 16 bits, and all but the last of a row are scaled 16 at a time.
template <typename T>
Evaluate softmaxInIntegers(const KernelSetup& op) {
  std::array<int32_t, 256> table{};
  std::ranges::transform(exponentialsOf(op, op.options().real("beta")), table.begin(),
                         [](float power) { return static_cast<int32_t>(std::min(power * 65535 + 0.5, 65535.0)); });
  return mapRows<T>([table, output = Affine::ofOutput(op)](std::span<const T> in, std::span<T> out) {
    const T maximum = std::ranges::max(in);
    int32_t sum = 0;
    for (const T value : in) sum += table[maximum - value];
    Multiplier inverse = Multiplier::of(1 / (sum * output.scale), Rounding::TiesUpward);
    for (size_t i = 0; i < in.size(); ++i) {
      if (i == in.size() / 16 * 16) inverse.rounding = Rounding::Twice;
      out[i] = clampToType<T>(int64_t{multiplyQuantized(table[maximum - in[i]], inverse)} + output.zeroPoint);
    }
  });
}

template <bool isArm>
Evaluate tabledSoftmax(const KernelSetup& op) {
  if (op.outputType() == ElementType::Int8) requireFixedOutput(op);
  return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() {
    if (op.outputType() == ElementType::Int16) return softmaxInFloat<T, int16_t>(op);
    return isArm ? softmaxInIntegers<T>(op) : softmaxInFloat<T, T>(op);
  });
}

Evaluate tabledLogSoftmax(const KernelSetup& op) {
  requireFixedOutput(op);
  return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() {
    return mapRows<T>([table = exponentialsOf(op, 1), scale = Affine::ofInput(op).scale, output = Affine::ofOutput(op)](
                          std::span<const T> in, std::span<T> out) {
      const T maximum = std::ranges::max(in);
      const float logSum = (scale * maximum + std::log(sumOfRow(in, maximum, table))) / output.scale;
      for (size_t i = 0; i < in.size(); ++i)
        out[i] = clampToType<T>(int64_t{saturateToInt32(std::nearbyint(scale / output.scale * in[i] - logSum))} +
                                output.zeroPoint);
    });
  });
}

constexpr Kernel softmaxOnX64{byteTypes, tabledSoftmax<false>};
constexpr Kernel softmaxOnArm{byteTypes, tabledSoftmax<true>};
constexpr Kernel logSoftmaxByTable{byteTypes, tabledLogSoftmax};
constexpr Kernel builtinSum{quantizedTypes, sumInFloat32};

const Kernel* builtinKernel(const DeclaredOp& op, bool isArm) {
  using enum ElementType;
  const std::string_view type = op.op.type();
  const Tensor& input = op.input(0);
  const bool takesBytes = byteTypes.contains(input.type), givesBytes = byteTypes.contains(op.output().type);
  if (type == "SOFTMAX" && takesBytes) return isArm ? &softmaxOnArm : &softmaxOnX64;
  if (type == "LOG_SOFTMAX" && takesBytes) return &logSoftmaxByTable;
  if (type == "SUM" && isQuantizedType(input.type) && input.quantization.isAffine()) return &builtinSum;
  if (type == "QUANTIZE" && !op.output().quantization.isPerChannel()) {
    if (takesBytes && givesBytes) return &elementwiseBy<requantizeInBlocks>;
    if (input.type == Float32 && isQuantizedType(op.output().type)) return &elementwiseBy<quantizeInBlocks>;
  }
  if (input.type != Int16) return nullptr;
  if (type == "ADD" && input.quantization.isAffine()) return &elementwiseBy<addInBlocks>;
  const std::optional<int> exponent = powerOfTwoExponent(input.quantization.scale());
  if (type == "LOGISTIC" && exponent == -12) return &elementwiseBy<sigmoidOfQ12>;
  return type == "TANH" && (exponent == -12 || exponent == -11) ? &elementwiseBy<tanhOfQ12> : nullptr;
}

/// Most layers go through the matrix library ruy. Those with 64-bit sums, and grouped ones, keep plain loops.
void roundLayer(KernelVariant& variant, const DeclaredOp& op, const LayerForm& form, bool isArm) {
  using enum ElementType;
  const Tensor& input = op.input(form.operands.input);
  const int bias = form.operands.bias;
  const bool hasShortSums =
      input.type != Int16 ||
      (op.hasInput(bias) ? op.input(bias).type == Int32 : op.option("quantized_bias_type") == static_cast<int>(Int32));
  const bool isDense = form.product && form.activates;
  if (isDense && op.input(1).type != Int16 && !hasShortSums &&
      (op.hasInput(bias) || op.option("quantized_bias_type") == static_cast<int>(Int64))) {
    variant.rounding = Rounding::Float64;
    variant.scaleMath = ScaleMath::Float64;
    return;
  }
  const bool isPlainConvolution = form.convolution && !form.depthwise && form.operands.input == 0 &&
                                  axisSize(input.shape, -1) == axisSize(op.input(1).shape, -1);
  if (isDense && input.type == Int16) variant.scaleMath = ScaleMath::Float64;
  if (isDense || (isPlainConvolution && hasShortSums)) variant.rounding = isArm ? Rounding::Once : Rounding::TiesUpward;
}

}  // namespace

KernelVariant builtinVariant(const DeclaredOp& op, Processor processor) {
  const bool isArm = processor == Processor::Arm64;
  KernelVariant variant{.kernel = builtinKernel(op, isArm), .fusesMultiplyAdd = isArm};
  if (op.op.type() == "MUL" || op.op.type() == "SOFTMAX") variant.scaleMath = ScaleMath::Float64;
  if (const auto* form = opSpec(op.op).formAs<LayerForm>()) roundLayer(variant, op, *form, isArm);
  return variant;
}

}  // namespace flatlens

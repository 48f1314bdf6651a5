#include "core/targets/objections.h"

#include "core/model/declared_size.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/targets/litert/kernels.h"
#include "core/targets/litert/weight_forms.h"

namespace flatlens {
namespace {

template <int rank, int... inputs>
std::string_view operandRank(const DeclaredOp& op) {
  const auto differs = [&](int input) {
    return op.hasInput(input) && op.rank(input) != rank && (op.rank(input) > 0 || op.isConstant(input));
  };
  return (differs(inputs) || ...) ? "needs another rank for one of its operands" : "";
}

template <int first, int second>
std::string_view oneIndexType(const DeclaredOp& op) {
  return op.input(first).type == op.input(second).type ? "" : "needs one type for its indices and sizes";
}

std::string_view layerOperands(const DeclaredOp& op) {
  const LayerForm& form = *opSpec(op.op).formAs<LayerForm>();
  const Tensor &input = op.input(form.operands.input), &weights = op.input(1), &bias = op.input(form.operands.bias);
  const Quantization& scales = weights.quantization;
  if (weights.type != ElementType::UInt8 && hasZeroPoint(weights))
    return "takes signed weights only with the zero point 0";
  if (scales.isPerChannel() && scales.axis != (form.channelAxis < 0 ? op.rank(1) - 1 : 0))
    return "needs its weights' scales along the output channels";
  if (scales.isPerChannel() && weights.type == ElementType::UInt8) return "takes UINT8 weights with one scale only";
  if (input.type == ElementType::Int16 && weights.type == ElementType::Int16 && !form.product)
    return "takes no INT16 weights";
  if (isFloat(input.type) && weights.type == ElementType::UInt8 && form.hybrid != LayerForm::Hybrid::ByOption &&
      form.hybrid != LayerForm::Hybrid::ByScales)
    return "takes no UINT8 weights for a float input";
  if (!op.hasInput(form.operands.bias)) return {};
  if (hasZeroPoint(bias)) return "takes a bias only with the zero point 0";
  if (input.type == ElementType::Int8 && form.convolution && bias.quantization.isAffine() &&
      bias.quantization.isPerChannel() != scales.isPerChannel())
    return "needs as many scales for its bias as for its weights";
  const auto named = static_cast<ElementType>(op.option("quantized_bias_type"));
  return named == ElementType::Float32 || (indexTypes.contains(named) && named == bias.type) ||
                 input.type != ElementType::Int16
             ? ""
             : "needs the bias that its quantized_bias_type names";
}

std::string_view biasOption(const DeclaredOp& op) {
  const auto named = static_cast<ElementType>(op.option("quantized_bias_type"));
  return (ElementType::Float32 | indexTypes).contains(named) ||
                 op.input(opSpec(op.op).dataInput).type != ElementType::Int16
             ? ""
             : "takes INT32 or INT64 as its quantized_bias_type";
}

std::string_view needsBias(const DeclaredOp& op) { return op.hasInput(2) ? "" : "needs a bias"; }

std::string_view noOmittedBias(const DeclaredOp& op) { return op.op.inputs.size() > 2 ? needsBias(op) : ""; }

std::string_view sparseConstant(const DeclaredOp& op) {
  return op.isConstant(0) && op.input(0).sparsity ? "" : "takes only a sparse constant";
}

std::string_view quantizedOutput(const DeclaredOp& op) {
  using enum ElementType;
  const ElementType input = op.input(0).type;
  const TypeSet outputs = input == Int16   ? Int8 | Int16 | Int32
                          : input == Int32 ? Int8 | Int16
                                           : quantizedTypes | Int4 | Int2 | UInt4;
  return outputs.contains(op.output().type) ? "" : "does not give that type for this input";
}

std::string_view flatStrings(const DeclaredOp& op) {
  return op.input(0).type == ElementType::String && op.rank(0) > 1 ? "takes strings only in a list" : "";
}

std::string_view oneHandle(const DeclaredOp& op) {
  return declaredElements(op.output()) == 1 ? "" : "gives one handle only";
}

std::string_view tableTypes(const DeclaredOp& op) {
  const TypeSet both =
      static_cast<ElementType>(op.option("key_dtype")) | static_cast<ElementType>(op.option("value_dtype"));
  return both == (ElementType::Int64 | ElementType::String) ? "" : "maps only INT64 to STRING, or STRING to INT64";
}

std::string_view rectifiesInt8(const DeclaredOp& op) {
  return op.input(0).type != ElementType::Int8 || op.option("fused_activation_function") == 1
             ? ""
             : "takes INT8 only with a fused RELU";
}

std::string_view plainOffset(const DeclaredOp& op) {
  const bool hasMask = op.option("begin_mask") != 0 || op.option("end_mask") != 0 || op.option("shrink_axis_mask") != 0;
  if (op.option("offset") == 0) return {};
  const std::vector<int32_t> begins = op.numbers(1), sizes = op.numbers(2);
  for (size_t axis = 0; axis < std::min({begins.size(), sizes.size(), op.input(0).shape.size()}); ++axis)
    if (!isDynamicAxis(op.input(0), axis) && int64_t{begins[axis]} + sizes[axis] > op.input(0).shape[axis])
      return "computes nonsense for an offset past the end";
  return hasMask ? "computes nonsense for an offset with masks" : "";
}

/// The convolution from its output would have to give its input's size.
std::string_view reversibleWindow(const DeclaredOp& op) {
  const Tensor &input = op.input(2), &output = op.output();
  for (size_t axis = 1; axis < 3 && op.rank(1) == 4 && op.rank(2) == 4 && output.shape.size() == 4; ++axis) {
    const int64_t stride = op.option(axis == 1 ? "stride_h" : "stride_w");
    if (stride <= 0 || isDynamicAxis(input, axis) || isDynamicAxis(output, axis)) continue;
    const int64_t span = op.option("padding") == 0 ? 1 : op.input(1).shape[axis];
    if ((output.shape[axis] + stride - span) / stride != input.shape[axis])
      return "needs an output size that fits its input, stride and padding";
  }
  return {};
}

std::string_view joinsNoScalars(const DeclaredOp& op) {
  for (size_t i = 0; i < op.op.inputs.size(); ++i)
    if (op.rank(i) > 0) return {};
  return (op.isConstant(0) && op.isConstant(1)) || op.output().shape.empty() ? "" : "joins scalars only if constant";
}

template <int... inputs>
std::string_view constantOperands(const DeclaredOp& op) {
  return (op.isConstant(inputs) && ...) ? "" : "needs constant sizes";
}

std::unordered_multimap<const OpSpec*, Objection> listObjections() {
  using enum ElementType;
  std::unordered_multimap<const OpSpec*, Objection> table;
  const auto add = [&](Objection objection, std::initializer_list<const char*> operators) {
    for (const char* type : operators) table.emplace(&knownOpSpec(type), objection);
  };
  add(indicesAmong<Int32, 0>, {"SPLIT"});
  add(indicesAmong<Int32, 1>,
      {"SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL", "CUMSUM", "SEGMENT_SUM",
       "RFFT2D", "REVERSE_V2", "DILATE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"});
  add(indicesAmong<Int32, 1, 2, 3>, {"STRIDED_SLICE", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND", "UNSORTED_SEGMENT_SUM",
                                     "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN"});
  add(indicesAmong<Int32, 2>, {"SPLIT_V"});
  add(indicesAmong<Int32, 0, 2>, {"SCATTER_ND"});
  add(indicesAmong<Int64, 2, 3, 4>, {"REDUCE_WINDOW"});
  add(indicesAmong<Int16 | Int32, 1>, {"TOPK_V2"});
  add(indicesAmong<Int16 | indexTypes, 1>, {"GATHER", "GATHER_ND"});
  add(indicesAmong<indexTypes, 0>, {"FILL", "ONE_HOT", "SPARSE_TO_DENSE"});
  add(indicesAmong<indexTypes, 1>, {"ARG_MAX", "ARG_MIN", "BROADCAST_TO", "EXPAND_DIMS", "MIRROR_PAD", "SLICE",
                                    "SPLIT_V", "TILE", "TRANSPOSE", "SPARSE_TO_DENSE", "REVERSE_SEQUENCE"});
  add(indicesAmong<indexTypes, 2>, {"DYNAMIC_UPDATE_SLICE"});
  add(oneIndexType<1, 2>, {"SLICE"});
  add(operandRank<0, 0, 1, 2>, {"RANGE"});
  add(operandRank<0, 1>, {"FILL"});

  add(operandRank<1, 1>, {"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "REVERSE_V2"});
  add(operandRank<1, 2>, {"DEPTHWISE_CONV_2D"});
  add(operandRank<2, 4>, {"SVDF"});
  add(operandRank<4, 0>, {"LOCAL_RESPONSE_NORMALIZATION"});
  add(highestRank<4>, {"SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"});
  add(highestRank<5>, {"BATCH_MATMUL"});
  add(highestRank<8>, {"REVERSE_V2", "TRANSPOSE"});
  // For these it is XNNPACK that fails, after it has taken the operator.
  add(sameScale<byteTypes>,
      {"SLICE", "PAD", "SPLIT", "TRANSPOSE", "DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "MAX_POOL_2D", "RESIZE_BILINEAR"});
  add(sameScale<quantizedTypes>, {"EXPAND_DIMS", "MIRROR_PAD", "PADV2", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"});
  add(sameScale<anyType>, {"FILL", "UNPACK"});
  add(symmetricInt16, {"ADD",
                       "SUB",
                       "MUL",
                       "SUM",
                       "MEAN",
                       "REDUCE_PROD",
                       "REDUCE_MAX",
                       "REDUCE_MIN",
                       "RELU",
                       "RELU6",
                       "LEAKY_RELU",
                       "ABS",
                       "EXP",
                       "LOG",
                       "SQRT",
                       "RSQRT",
                       "CONCATENATION",
                       "DEQUANTIZE",
                       "EXPAND_DIMS",
                       "FILL",
                       "MIRROR_PAD",
                       "SPACE_TO_BATCH_ND",
                       "BATCH_TO_SPACE_ND"});
  add(
      [](const DeclaredOp& op) {
        return op.input(0).type == Int16 && op.output().type == Int16 ? symmetricInt16(op) : "";
      },
      {"QUANTIZE", "SOFTMAX"});
  add(quantizedOutput, {"QUANTIZE"});
  add(flatStrings, {"GATHER"});
  add(oneHandle, {"VAR_HANDLE"});
  add(onlyQuantized<byteTypes>,
      {"ADD", "MUL", "ABS", "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"});
  add(onlyQuantized<quantizedTypes>, {"SUB"});
  add(onlyPlain<indexTypes>, {"ABS"});
  add(onlyPlain<Float32 | indexTypes>, {"REDUCE_PROD"});
  for (const OpSpec& spec : allOpSpecs()) {
    const auto* layer = spec.formAs<LayerForm>();
    if (!layer) continue;
    table.insert({{&spec, symmetricInt16}, {&spec, biasOption}});
    if (layer->activates && layer->hybrid != LayerForm::Hybrid::Never) table.emplace(&spec, layerOperands);
    if (spec.inputs.find("output_shape") == 0)
      table.insert({{&spec, indicesAmong<Int32, 0>}, {&spec, operandRank<1, 0>}, {&spec, reversibleWindow}});
  }
  add(needsBias, {"CONV_2D"});
  add(noOmittedBias, {"DEPTHWISE_CONV_2D"});
  add(fixedOutputExactly, {"LOGISTIC", "LOG_SOFTMAX", "L2_NORMALIZATION"});
  add(sparseConstant, {"DENSIFY"});
  add(tableTypes, {"HASHTABLE"});
  add(rectifiesInt8, {"SVDF"});
  add(plainOffset, {"STRIDED_SLICE"});
  add(
      [](const DeclaredOp& op) -> std::string_view {
        return op.option("narrow_range") != 0 ? "takes no narrow_range" : "";
      },
      {"FAKE_QUANT"});
  add(neighbouringAxes, {"REVERSE_V2"});
  add(joinsNoScalars, {"CONCATENATION"});
  add(constantOperands<2, 3, 4>, {"REDUCE_WINDOW"});
  add([](const DeclaredOp& op) -> std::string_view { return op.rank(2) > 1 ? "takes one number of segments" : ""; },
      {"UNSORTED_SEGMENT_SUM", "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN"});
  return table;
}

}  // namespace

std::string_view liteRtObjection(const DeclaredOp& op, const OpSpec& spec) {
  static const auto table = listObjections();
  for (auto [found, end] = table.equal_range(&spec); found != end; ++found)
    if (const std::string_view words = found->second(op); !words.empty()) return words;
  return liteRtTakesWeights(op) ? "" : "does not take weights of this type with these scales";
}

}  // namespace flatlens

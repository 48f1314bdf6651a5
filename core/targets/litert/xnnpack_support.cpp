// Which operators XNNPACK takes. It goes by what the file declares.

#include "core/model/declared_size.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/targets/litert/xnnpack.h"

namespace flatlens {
namespace {

using enum ElementType;

constexpr TypeSet xnnpackFloats = Float32 | Float16;
constexpr TypeSet floatsOrBytes = xnnpackFloats | byteTypes;

/// An operator, with the tensors that the delegate works out from constants before any run.
struct Candidate : DeclaredOp {
  const std::set<TensorId>& unpacked;

  bool isStatic(size_t index) const {
    return isConstant(index) || (hasInput(index) && unpacked.contains(op.inputs[index]));
  }
  const Tensor& data() const { return input(opSpec(op).dataInput); }
};

/// The reason for leaving the operator out, or none.
using Condition = std::string_view (*)(const Candidate&);

bool hasOneScale(const Tensor& tensor) {
  return tensor.quantization.scales.size() == 1 && tensor.quantization.axis == 0;
}

std::string_view activationType(const Tensor& tensor, TypeSet types) {
  if (!types.contains(tensor.type))
    return types.contains(Int8) ? "it takes this operator only in floats and 8 bits"
                                : "it takes this operator only in floats";
  return isFloat(tensor.type) || hasOneScale(tensor) ? "" : "it needs one scale on an 8-bit tensor";
}

/// The data, the listed other inputs, and the outputs.
template <TypeSet types, int... others>
std::string_view inTypes(const Candidate& op) {
  for (const Tensor* tensor : {&op.data(), &op.input(others)..., &op.output()})
    if (const std::string_view why = activationType(*tensor, types); !why.empty()) return why;
  return {};
}

bool hasPlainShape(const Tensor& tensor) {
  return tensor.shape.size() <= 6 && std::ranges::all_of(tensor.shape, [](int32_t size) { return size > 0; });
}

template <int... inputs>
std::string_view plainShapes(const Candidate& op) {
  return (hasPlainShape(op.input(inputs)) && ...) ? "" : "it takes at most 6 axes, none of them empty";
}

template <int rank>
std::string_view declaredRank(const Candidate& op) {
  return op.data().shape.size() == rank && op.output().shape.size() == rank
             ? ""
             : "it needs the file to state the shapes of images";
}

template <TypeSet types, int... inputs>
std::string_view constantSizes(const Candidate& op) {
  if (!(op.isConstant(inputs) && ...)) return "it needs constant sizes, axes and indices";
  return (types.contains(op.input(inputs).type) && ...) ? "" : "it needs INT32 sizes, axes and indices";
}

std::string_view limitsOnly(const Candidate& op) {
  return op.option("fused_activation_function") <= static_cast<int>(Activation::Relu6) ? ""
                                                                                       : "it fuses no TANH or SIGN_BIT";
}

bool isWithin(float value, float lowest, float end) { return value >= lowest && value < end; }

float scaleRatio(const Candidate& op, int input) {
  return op.input(input).quantization.scale() / op.output().quantization.scale();
}

constexpr std::string_view scalesTooFarApart = "its inputs' and its output's scales are too far apart";

std::string_view summableScales(const Candidate& op) {
  const bool fit = isWithin(scaleRatio(op, 0), 0x1p-10F, 256) && isWithin(scaleRatio(op, 1), 0x1p-10F, 256);
  return isFloat(op.data().type) || fit ? "" : scalesTooFarApart;
}

std::string_view productScale(const Candidate& op) {
  const float scale =
      op.input(0).quantization.scale() * op.input(1).quantization.scale() / op.output().quantization.scale();
  return isFloat(op.data().type) || isWithin(scale, 0x1p-16F, 256) ? "" : scalesTooFarApart;
}

bool fitsSixteenBits(float gain) { return std::abs(gain) >= 0x1p-8F && gain > -128 && gain <= 128; }

std::string_view leakySlopes(const Candidate& op) {
  const float alpha = op.op.options.is("LeakyReluOptions") ? op.op.options.real("alpha") : 0;
  if (!std::isnormal(alpha)) return "it takes no slope of 0";
  return isFloat(op.data().type) || (fitsSixteenBits(scaleRatio(op, 0)) && fitsSixteenBits(scaleRatio(op, 0) * alpha))
             ? ""
             : scalesTooFarApart;
}

std::string_view requantization(const Candidate& op) {
  if (isFloat(op.data().type)) return {};
  if (op.data().type != op.output().type) return "it does not convert between INT8 and UINT8";
  return fitsSixteenBits(scaleRatio(op, 0)) ? "" : scalesTooFarApart;
}

std::string_view dequantization(const Candidate& op) {
  return byteTypes.contains(op.data().type) && hasOneScale(op.data())
             ? ""
             : "it dequantizes only 8 bits with one scale, and constants";
}

std::string_view constantAlpha(const Candidate& op) { return op.isStatic(1) ? "" : "it needs a constant alpha"; }

std::string_view layerWeights(const Candidate& op) {
  const LayerForm& form = *opSpec(op.op).formAs<LayerForm>();
  const Tensor &data = op.data(), &weights = op.input(1);
  const bool isDense = form.product && form.activates;
  const TypeSet signedWeights = isDense ? Int8 | Int4 | Int2 : TypeSet(Int8);
  const bool isHybrid = isFloat(data.type) && signedWeights.contains(weights.type);
  if (isHybrid && form.depthwise) return "it has no dynamically quantized form of this operator";
  if (!isHybrid && weights.type != data.type && !(data.type == Int8 && signedWeights.contains(weights.type)))
    return "it does not take weights of this type";
  if (!isFloat(weights.type) && !weights.quantization.isAffine() && !weights.quantization.details())
    return "it needs a scale on the weights";
  if (!isHybrid && weights.type == Int8 && form.product && weights.quantization.zeroPoint() != 0)
    return "it needs weights with the zero point 0";
  if (weights.quantization.details().is("BlockwiseQuantization") &&
      weights.quantization.details().integer("block_size") % 32 != 0)
    return "it needs blocks of a multiple of 32 weights";
  if (!weights.shape.empty() && int64_t{weights.shape.back()} * storedBits(weights.type) % 8 != 0)
    return "it needs rows of weights that fill whole bytes";
  if (weights.type == Int2 && !weights.quantization.isPerChannel())
    return "it needs a scale for each row of 2-bit weights";
  if (weights.sparsity && op.isConstant(1)) return "it reads sparse weights only behind a DENSIFY";
  if (!form.activates && form.product)
    return isHybrid || !weights.quantization.isPerChannel() ? "" : "it needs one scale on each matrix";
  const bool staysFixed = op.isStatic(1) && (!op.hasInput(form.operands.bias) || op.isStatic(form.operands.bias));
  if (!staysFixed) return "it needs constant weights and biases";
  return {};
}

std::string_view layerBias(const Candidate& op) {
  const LayerForm& form = *opSpec(op.op).formAs<LayerForm>();
  if (!op.hasInput(form.operands.bias)) return form.product || form.operands.input != 0 ? "" : "it needs a bias";
  const Tensor& bias = op.input(form.operands.bias);
  if (isFloat(bias.type)) return {};
  return bias.type == Int32 && bias.quantization.isAffine() && bias.quantization.axis == 0
             ? ""
             : "it needs an INT32 bias with a scale";
}

std::string_view denseForm(const Candidate& op) {
  return op.option("weights_format") == 0 && op.op.code->version != 8 ? "" : "it takes no shuffled or sparse weights";
}

std::string_view poolWindows(const Candidate& op) {
  const bool skips =
      op.option("stride_w") > op.option("filter_width") || op.option("stride_h") > op.option("filter_height");
  return skips ? "it takes no stride that is larger than the window" : "";
}

std::string_view mediaPipeWindows(const Candidate& op) {
  const std::vector<int32_t> fields = op.op.customOptions.toVector<int32_t>();
  return fields.size() >= 6 && fields[1] == fields[3] && fields[2] == fields[4]
             ? ""
             : "it needs a stride as large as the window";
}

bool isQuantizedAlike(const Tensor& a, const Tensor& b) {
  return isFloat(a.type) ||
         (a.quantization.scale() == b.quantization.scale() && a.quantization.zeroPoint() == b.quantization.zeroPoint());
}

std::string_view joinable(const Candidate& op) {
  if (op.op.inputs.size() < 2 || op.op.inputs.size() > 5) return "it joins from 2 to 5 tensors";
  for (size_t i = 0; i < op.op.inputs.size(); ++i) {
    if (op.option("axis") >= op.rank(i)) return "it joins no scalars";
    if (op.output().type == UInt8 && !isQuantizedAlike(op.input(i), op.output()))
      return "it does not rescale what it joins";
  }
  return {};
}

std::string_view reshapable(const Candidate& op) {
  if (!isQuantizedAlike(op.data(), op.output())) return "it needs the same scale on the input and the output";
  if (!hasPlainShape(op.output())) return "it takes at most 6 axes, none of them empty";
  if (op.hasInput(1) && !constantSizes<Int32, 1>(op).empty()) return constantSizes<Int32, 1>(op);
  const std::vector<int32_t> sizes = op.hasInput(1) || !op.op.options.is("ReshapeOptions")
                                         ? op.numbers(1)
                                         : op.op.options.bytes("new_shape").toVector<int32_t>();
  return sizes.size() == 1 && sizes[0] <= 0 ? "it does not flatten by -1" : "";
}

template <int input, int lowest>
std::string_view sizesFrom(const Candidate& op) {
  if (!indexTypes.contains(op.input(input).type)) return {};
  const Bytes data = op.model.storedData(op.input(input));
  const auto isLow = [](int64_t size) { return size < lowest; };
  const bool hasLow = op.input(input).type == Int32 ? std::ranges::any_of(data.toVector<int32_t>(), isLow)
                                                    : std::ranges::any_of(data.toVector<int64_t>(), isLow);
  return hasLow ? "it takes no negative or empty sizes" : "";
}

std::string_view plainRanges(const Candidate& op) {
  if (op.option("ellipsis_mask") != 0 || op.option("new_axis_mask") != 0 || op.option("shrink_axis_mask") != 0)
    return "it does not add or drop axes in a slice";
  const std::vector<int32_t> strides = op.numbers(3);
  return std::ranges::count(strides, 1) == op.rank(0) && std::ssize(strides) == op.rank(0)
             ? ""
             : "it needs a range with the stride 1 for every axis";
}

std::string_view reducedAxes(const Candidate& op) {
  const size_t axes = op.numbers(1).size();
  return axes > 0 && axes <= 6 && op.rank(0) > 0 && op.rank(1) <= 1 ? "" : "it needs a list of 1 to 6 axes";
}

std::string_view hasElements(const Candidate& op) {
  return declaredElements(op.output()) > 0 ? "" : "it takes no negative or empty sizes";
}

std::string_view hasAxes(const Candidate& op) { return op.rank(0) > 0 ? "" : "it needs an input with axes"; }

std::string_view plainSoftmax(const Candidate& op) {
  return op.op.options.is("SoftmaxOptions") && op.op.options.real("beta") == 1 ? "" : "it needs a beta of 1";
}

std::string_view realBlocks(const Candidate& op) {
  return op.option("block_size") > 1 ? "" : "it needs blocks of 2 or more";
}

std::string_view fewParts(const Candidate& op) {
  return op.op.outputs.size() >= 2 && op.op.outputs.size() <= 4 ? "" : "it splits into 2 to 4 parts";
}

std::string_view storedValue(const Candidate& op) {
  if (op.hasOutput() && op.output().shape.empty()) return "it reads no variable of unknown shape";
  return activationType(op.hasOutput() ? op.output() : op.input(1), floatsOrBytes);
}

std::string_view attention(const Candidate& op) {
  const bool isAttention = op.op.options.is("StableHLOCompositeOptions") &&
                           op.op.options.bytes("name").text() == "odml.scaled_dot_product_attention";
  return isAttention && op.input(0).type == Float32 ? "" : "of composites it takes only attention in FLOAT32";
}

std::unordered_map<const OpSpec*, std::vector<Condition>> listConditions() {
  std::unordered_map<const OpSpec*, std::vector<Condition>> table;
  const auto takes = [&](std::initializer_list<const char*> operators, std::initializer_list<Condition> conditions) {
    for (const char* type : operators) table[&knownOpSpec(type)] = conditions;
  };
  takes({"ABS", "CEIL", "COS", "EXP", "FLOOR", "GELU", "HARD_SWISH", "LOG", "NEG", "RELU", "RELU6", "RELU_N1_TO_1",
         "ROUND", "RSQRT", "SIN", "SQRT", "SQUARE"},
        {inTypes<xnnpackFloats>, plainShapes<0>});
  takes({"ELU"}, {inTypes<xnnpackFloats | Int8>, plainShapes<0>});
  takes({"LOGISTIC", "TANH"}, {inTypes<floatsOrBytes>, plainShapes<0>});
  takes({"LEAKY_RELU"}, {inTypes<floatsOrBytes>, plainShapes<0>, leakySlopes});
  takes({"QUANTIZE"}, {inTypes<floatsOrBytes>, plainShapes<0>, requantization});
  takes({"DEQUANTIZE"}, {dequantization, plainShapes<0>});
  takes({"ADD", "SUB"}, {inTypes<floatsOrBytes, 1>, plainShapes<0, 1>, summableScales, limitsOnly});
  takes({"MUL"}, {inTypes<floatsOrBytes, 1>, plainShapes<0, 1>, productScale, limitsOnly});
  takes({"DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE"},
        {inTypes<xnnpackFloats, 1>, plainShapes<0, 1>, limitsOnly});
  takes({"PRELU"}, {inTypes<xnnpackFloats, 1>, plainShapes<0, 1>, constantAlpha});
  takes({"CONV_2D", "DEPTHWISE_CONV_2D", "CUSTOM:Convolution2DTransposeBias"},
        {inTypes<floatsOrBytes>, declaredRank<4>, layerWeights, layerBias, limitsOnly});
  takes({"TRANSPOSE_CONV"},
        {inTypes<floatsOrBytes>, constantSizes<Int32, 0>, declaredRank<4>, layerWeights, layerBias, limitsOnly});
  takes({"FULLY_CONNECTED"}, {inTypes<floatsOrBytes>, denseForm, layerWeights, layerBias, limitsOnly});
  takes({"BATCH_MATMUL"}, {inTypes<floatsOrBytes>, layerWeights});
  takes({"AVERAGE_POOL_2D"}, {inTypes<xnnpackFloats>, poolWindows, limitsOnly});
  takes({"MAX_POOL_2D"}, {inTypes<Float32 | byteTypes>, poolWindows, limitsOnly});
  takes({"CUSTOM:MaxPoolingWithArgmax2D", "CUSTOM:MaxUnpooling2D"},
        {inTypes<Float32>, declaredRank<4>, mediaPipeWindows});
  takes({"CONCATENATION"}, {inTypes<floatsOrBytes>, joinable});
  takes({"DEPTH_TO_SPACE", "SPACE_TO_DEPTH"}, {inTypes<floatsOrBytes>, realBlocks});
  takes({"MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"}, {inTypes<floatsOrBytes>, constantSizes<Int32, 1>, reducedAxes});
  takes({"PAD"}, {inTypes<floatsOrBytes>, plainShapes<0>, hasAxes, constantSizes<Int32, 1>, sizesFrom<1, 0>});
  takes({"RESHAPE"}, {inTypes<floatsOrBytes>, plainShapes<0>, reshapable});
  takes({"RESIZE_BILINEAR"}, {inTypes<Float32 | byteTypes>, constantSizes<Int32, 1>, declaredRank<4>});
  takes({"SLICE"}, {inTypes<floatsOrBytes>, constantSizes<indexTypes, 1, 2>, sizesFrom<2, -1>, hasElements});
  takes({"STRIDED_SLICE"}, {inTypes<floatsOrBytes>, constantSizes<Int32, 1, 2, 3>, plainRanges});
  takes({"SOFTMAX"}, {inTypes<xnnpackFloats>, plainSoftmax});
  takes({"SPLIT"}, {inTypes<floatsOrBytes>, constantSizes<Int32, 0>, fewParts});
  takes({"TRANSPOSE"}, {inTypes<floatsOrBytes>, plainShapes<0>, hasAxes, constantSizes<indexTypes, 1>});
  takes({"ASSIGN_VARIABLE", "READ_VARIABLE"}, {storedValue});
  takes({"STABLEHLO_COMPOSITE"}, {attention});
  return table;
}

std::string_view whyLeftOut(const Candidate& op) {
  static const auto table = listConditions();
  const auto found = table.find(&opSpec(op.op));
  if (found == table.end()) return "it has no kernel for this operator";
  for (const Condition condition : found->second)
    if (const std::string_view why = condition(op); !why.empty()) return why;
  return {};
}

bool unpacksConstant(const Candidate& op) {
  const OpSpec& spec = opSpec(op.op);
  const Tensor& input = op.input(0);
  if (spec.has(Trait::Densifies))
    return op.isConstant(0) && input.sparsity && (xnnpackFloats | Int8).contains(input.type);
  return spec.has(Trait::Dequantizes) && op.isStatic(0) && !input.sparsity && (Float16 | Int8).contains(input.type);
}

}  // namespace

std::vector<std::string_view> xnnpackRefusals(const Model& model, SubgraphId id) {
  const Subgraph& subgraph = model.subgraphs[id];
  std::vector<std::string_view> refusals(subgraph.operators.idLimit());
  std::set<TensorId> unpacked;
  // Operators that follow their readers: the unpacking of constants, and the handles of variables.
  std::map<TensorId, OperatorId> unpackers, handles;
  for (const OperatorId opId : subgraph.order) {
    const Candidate op{{model, subgraph, subgraph.operators[opId]}, unpacked};
    if (op.hasOutput() && unpacksConstant(op)) {
      unpacked.insert(op.op.outputs[0]);
      unpackers[op.op.outputs[0]] = opId;
      continue;
    }
    refusals[opId.value] = whyLeftOut(op);
    if (op.hasOutput() && opSpec(op.op).has(Trait::NamesState)) handles[op.op.outputs[0]] = opId;
    const bool isTaken = refusals[opId.value].empty();
    const auto& followers = isTaken ? handles : unpackers;
    for (const TensorId input : op.op.inputs)
      if (const auto found = followers.find(input); found != followers.end())
        refusals[found->second.value] = isTaken ? "" : "a built-in kernel needs its result";
  }
  return refusals;
}

}  // namespace flatlens

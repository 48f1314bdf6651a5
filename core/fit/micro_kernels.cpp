#include "core/fit/micro_kernels.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "core/base/text.h"
#include "core/fit/micro_variants.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

/// Each is its operator's name, but for case and underscores.
constexpr std::string_view builtinMethods =
    "Abs Add AddN ArgMax ArgMin AssignVariable AveragePool2D BatchMatMul BatchToSpaceNd BroadcastArgs BroadcastTo "
    "CallOnce Cast Ceil Concatenation Conv2D Cos CumSum DepthToSpace DepthwiseConv2D Dequantize Div "
    "DynamicUpdateSlice Elu EmbeddingLookup Equal Exp ExpandDims Fill Floor FloorDiv FloorMod FullyConnected Gather "
    "GatherNd Greater GreaterEqual HardSwish If L2Normalization L2Pool2D LeakyRelu Less LessEqual Log LogSoftmax "
    "LogicalAnd LogicalNot LogicalOr Logistic MaxPool2D Maximum Mean Minimum MirrorPad Mul Neg NotEqual Pack Pad "
    "PadV2 Prelu Quantize ReadVariable ReduceAll ReduceMax ReduceMin Relu Relu6 Reshape ResizeBilinear "
    "ResizeNearestNeighbor ReverseV2 Round Rsqrt SelectV2 Shape Sin Slice Softmax SpaceToBatchNd SpaceToDepth Split "
    "SplitV Sqrt Square SquaredDifference Squeeze StridedSlice Sub Sum Svdf Tanh Transpose TransposeConv "
    "UnidirectionalSequenceLSTM Unpack VarHandle While ZerosLike";

/// Their operators are CUSTOM:SignalDelay and so on.
constexpr std::string_view signalMethods =
    "Delay Energy FftAutoScale FilterBank FilterBankLog FilterBankSpectralSubtraction FilterBankSquareRoot Framer "
    "Irfft OverlapAdd PCAN Rfft Stacker Window";

constexpr std::pair<std::string_view, std::string_view> customMethods[] = {
    {"CUSTOM:CIRCULAR_BUFFER", "CircularBuffer"},
    {"CUSTOM:TFLM_DECODE", "Decode"},
    {"CUSTOM:TFLite_Detection_PostProcess", "DetectionPostprocess"},
    {"CUSTOM:ethos-u", "EthosU"},
};

/// The types that kernels take for an operand such as "i0" or "o0", or for two at once.
struct MicroTypeRule {
  std::string_view operators;
  std::string_view operands;
  std::string_view types;
};

constexpr MicroTypeRule microTypeRules[] = {
    {"CEIL COS EXP FLOOR FLOOR_DIV FLOOR_MOD L2_POOL_2D LOG NEG ROUND SIN SQRT SQUARE", "i0", "FLOAT32"},
    {"ADD_N ARG_MAX ARG_MIN BATCH_TO_SPACE_ND CUMSUM DEPTH_TO_SPACE ELU GATHER GATHER_ND HARD_SWISH L2_NORMALIZATION "
     "LOG_SOFTMAX MIRROR_PAD PRELU REDUCE_MAX REDUCE_MIN RESIZE_BILINEAR SPACE_TO_BATCH_ND SPACE_TO_DEPTH",
     "i0", "FLOAT32 INT8"},
    {"ABS AVERAGE_POOL_2D EXPAND_DIMS LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN RELU RELU6 RESIZE_NEAREST_NEIGHBOR RSQRT "
     "SOFTMAX SUM TANH",
     "i0", "FLOAT32 INT8 INT16"},
    {"ADD DYNAMIC_UPDATE_SLICE MUL PAD PADV2 SPLIT_V SQUARED_DIFFERENCE SUB UNPACK", "i0", "FLOAT32 INT8 INT16 INT32"},
    {"DIV", "i0", "FLOAT32 INT8 INT32"},
    {"GREATER MAXIMUM MINIMUM PACK", "i0", "FLOAT32 INT8 INT16 INT32 INT64"},
    {"GREATER_EQUAL LESS LESS_EQUAL ZEROS_LIKE", "i0", "FLOAT32 INT8 INT32 INT64"},
    {"EQUAL NOT_EQUAL", "i0", "FLOAT32 INT8 INT32 INT64 BOOL"},
    {"SLICE STRIDED_SLICE", "i0", "FLOAT32 INT8 INT16 INT32 BOOL"},
    {"CONCATENATION", "i0", "FLOAT32 INT8 INT16 INT32 INT64 BOOL"},
    {"REVERSE_V2", "i0", "FLOAT32 INT8 INT16 INT32 INT64 UINT8 BOOL"},
    {"TRANSPOSE", "i0", "FLOAT32 INT8 INT16"},
    {"SPLIT", "i1", "FLOAT32 INT8 INT16 INT32"},
    {"SELECT_V2", "i1", "FLOAT32 INT8 INT16"},
    {"FILL", "i1", "FLOAT32 INT8 INT32"},
    {"EMBEDDING_LOOKUP", "i1", "FLOAT32 INT8"},
    {"GATHER GATHER_ND PAD PADV2", "i1", "INT32"},
    {"ARG_MAX ARG_MIN SHAPE", "o0", "INT32"},
    {"CAST", "i0", "FLOAT32 INT8 INT16 INT32 UINT32 BOOL"},
    {"CAST", "o0", "FLOAT32 INT8 INT16 INT32 UINT32 BOOL"},
    {"DEQUANTIZE", "i0", "INT8 INT16 UINT8"},
    {"QUANTIZE", "i0 o0",
     "FLOAT32/INT8 FLOAT32/INT16 INT8/INT8 INT8/INT16 INT8/INT32 INT8/UINT8 INT16/INT8 INT16/INT16 INT16/INT32 "
     "INT32/INT8 INT32/INT16 UINT8/INT8"},
    {"CONV_2D DEPTHWISE_CONV_2D", "i0 i1", "FLOAT32/FLOAT32 INT8/INT8 INT8/INT4 INT16/INT8"},
    {"FULLY_CONNECTED", "i0 i1", "FLOAT32/FLOAT32 INT8/INT8 INT8/INT4 INT16/INT8"},
    {"TRANSPOSE_CONV", "i2 i1", "FLOAT32/FLOAT32 INT8/INT8 INT16/INT8"},
    {"BATCH_MATMUL", "i0 i1", "FLOAT32/FLOAT32 INT8/INT8 INT16/INT16"},
    {"SVDF", "i0 i1", "FLOAT32/FLOAT32 INT8/INT8"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "i0 i2", "FLOAT32/FLOAT32 INT8/INT8 INT16/INT8"},
};

/// Inputs that decide a shape, which is fixed before the first run.
constexpr std::pair<std::string_view, int> microConstantInputs[] = {
    {"BROADCAST_TO", 1},
    {"EXPAND_DIMS", 1},
    {"FILL", 0},
    {"PAD", 1},
    {"PADV2", 1},
    {"RESIZE_BILINEAR", 1},
    {"SPLIT", 0},
    {"SPLIT_V", 2},
    {"STRIDED_SLICE", 1},
    {"STRIDED_SLICE", 2},
    {"STRIDED_SLICE", 3},
    {"TRANSPOSE", 1},
    {"RESIZE_NEAREST_NEIGHBOR", 1},
};

struct MicroOperand {
  bool isOutput = false;
  int index = 0;
};

struct MicroKernel {
  std::string_view method;
  /// Operands, and the combinations of types that they may have.
  std::vector<std::pair<std::vector<MicroOperand>, std::vector<std::vector<ElementType>>>> typeRules;
  std::vector<int> constantInputs;
};

std::string comparableName(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name)
    if (letter != '_') letters += static_cast<char>(std::toupper(letter));
  return letters;
}

std::unordered_map<std::string, MicroKernel> listMicroKernels() {
  std::unordered_map<std::string, MicroKernel> kernels;
  std::map<std::string, std::string_view> methods;
  for (const std::string_view method : split(builtinMethods, ' ')) methods[comparableName(method)] = method;
  for (const OpSpec& spec : allOpSpecs())
    if (const auto found = methods.find(comparableName(spec.type)); found != methods.end())
      kernels[std::string(spec.type)].method = found->second;
  for (const std::string_view method : split(signalMethods, ' '))
    kernels[fmt::format("CUSTOM:Signal{}", method)].method = method;
  for (const auto& [type, method] : customMethods) kernels[std::string(type)].method = method;

  for (const MicroTypeRule& rule : microTypeRules) {
    std::vector<MicroOperand> operands;
    for (const std::string_view word : split(rule.operands, ' ')) operands.push_back({word[0] == 'o', word[1] - '0'});
    std::vector<std::vector<ElementType>> combinations;
    for (const std::string_view combination : split(rule.types, ' '))
      std::ranges::transform(split(combination, '/'), std::back_inserter(combinations.emplace_back()),
                             parseElementType);
    for (const std::string_view type : split(rule.operators, ' '))
      kernels.at(std::string(type)).typeRules.emplace_back(operands, combinations);
  }
  for (const auto& [type, input] : microConstantInputs) kernels.at(std::string(type)).constantInputs.push_back(input);
  return kernels;
}

const MicroKernel* findMicroKernel(const std::string& type) {
  static const auto kernels = listMicroKernels();
  const auto found = kernels.find(type);
  return found == kernels.end() ? nullptr : &found->second;
}

const Tensor* operandOf(const Subgraph& subgraph, const Operator& op, MicroOperand operand) {
  const std::vector<TensorId>& list = operand.isOutput ? op.outputs : op.inputs;
  return operand.index < std::ssize(list) ? subgraph.tensors.find(list[operand.index]) : nullptr;
}

std::string operandRole(const Operator& op, MicroOperand operand) {
  const OpSpec& spec = opSpec(op.type());
  const std::string role = operand.isOutput ? spec.outputRole(operand.index) : spec.inputRole(operand.index);
  return role.size() == 1 ? "operand " + role : role;
}

std::string typeObjection(const MicroKernel& kernel, const Subgraph& subgraph, const Operator& op) {
  for (const auto& [operands, combinations] : kernel.typeRules) {
    const auto fits = [&](MicroOperand operand, ElementType type) {
      const Tensor* tensor = operandOf(subgraph, op, operand);
      return !tensor || tensor->type == type;
    };
    const auto allFit = [&, &operands = operands](const auto& types) {
      return std::ranges::equal(operands, types, fits);
    };
    if (std::ranges::any_of(combinations, allFit)) continue;
    std::vector<std::string> words;
    for (const MicroOperand operand : operands)
      if (const Tensor* tensor = operandOf(subgraph, op, operand))
        words.push_back(fmt::format("{} as its {}", tensor->type, operandRole(op, operand)));
    return fmt::format("does not take {}", fmt::join(words, " with "));
  }
  return {};
}

}  // namespace

std::string_view microResolverMethod(std::string_view operatorType) {
  const MicroKernel* kernel = findMicroKernel(std::string(operatorType));
  return kernel ? kernel->method : std::string_view();
}

std::string microKernelObjection(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const MicroKernel* kernel = findMicroKernel(op.type());
  if (!kernel) return {};
  if (std::string objection = typeObjection(*kernel, subgraph, op); !objection.empty()) return objection;
  for (const int input : kernel->constantInputs)
    if (const Tensor* tensor = operandOf(subgraph, op, {false, input}); tensor && !model.isConstant(*tensor))
      return fmt::format("needs a constant as its {}", opSpec(op.type()).inputRole(input));
  return std::string(microVariantObjection(model, subgraph, op));
}

bool asksForScratch(const Subgraph& subgraph, const Operator& op) {
  static const std::unordered_set<std::string_view> always{"ADD_N",
                                                           "MEAN",
                                                           "SUM",
                                                           "REDUCE_ALL",
                                                           "REDUCE_MAX",
                                                           "REDUCE_MIN",
                                                           "MIRROR_PAD",
                                                           "SVDF",
                                                           "UNIDIRECTIONAL_SEQUENCE_LSTM",
                                                           "CUSTOM:TFLite_Detection_PostProcess",
                                                           "CUSTOM:SignalRfft"};
  if (always.contains(op.type())) return true;
  const Tensor* weights = operandOf(subgraph, op, {false, 1});
  if (!weights) return false;
  if (weights->type == ElementType::Int8) return op.type() == "TRANSPOSE_CONV";
  return weights->type == ElementType::Int4 && opSpec(op.type()).category == Category::Layer;
}

}  // namespace flatlens

#include "core/targets/micro/kernels.h"

#include "core/ops/op_spec.h"
#include "core/targets/micro/cmsis_nn.h"
#include "core/targets/micro/objections.h"

namespace flatlens {
namespace {

using enum ElementType;

struct MicroKernel {
  std::string_view method;
  TypeSet types;  ///< of the data input
  std::string (*moreTypes)(const DeclaredOp&) = nullptr;
  std::vector<int> constantInputs;  ///< they decide a shape, which is fixed before the first run
  std::vector<Objection> objections;
  std::vector<Objection> mistakes;  ///< it runs these forms wrongly, and so does flatlens for it

  MicroKernel& alsoTypes(decltype(moreTypes) check) { return moreTypes = check, *this; }
  MicroKernel& constants(std::initializer_list<int> inputs) { return constantInputs = inputs, *this; }
  template <typename... Checks>
  MicroKernel& objects(Checks... checks) {
    return objections = {checks...}, *this;
  }
  MicroKernel& errs(Objection check) { return mistakes.push_back(check), *this; }
};

std::string asRole(ElementType type, const std::string& role) {
  return fmt::format("{} as its {}{}", type, role.size() == 1 ? "operand " : "", role);
}

std::string asInput(const DeclaredOp& op, int index) {
  return asRole(op.input(index).type, opSpec(op.op).inputRole(index));
}

std::string asOutput(const DeclaredOp& op) { return asRole(op.output().type, opSpec(op.op).outputRole(0)); }

std::string int32Second(const DeclaredOp& op) {
  return !op.hasInput(1) || op.input(1).type == Int32 ? "" : asInput(op, 1);
}

std::string floatScores(const DeclaredOp& op) { return op.input(1).type == Float32 ? "" : asInput(op, 1); }

template <TypeSet types>
std::string outputAmong(const DeclaredOp& op) {
  return !op.hasOutput() || types.contains(op.output().type) ? "" : asOutput(op);
}

/// Floats by floats, and the listed weights for INT8 and for INT16 activations.
template <int weights, TypeSet forInt8, TypeSet forInt16>
std::string layerTypes(const DeclaredOp& op) {
  const int data = opSpec(op.op).dataInput;
  const ElementType input = op.input(data).type;
  if (input == Float32 && !micro::hybridLstm(op).empty() && weights == 2) return {};
  const TypeSet taken = input == Float32 ? Float32 : input == Int8 ? forInt8 : input == Int16 ? forInt16 : TypeSet();
  if (!op.hasInput(data) || !op.hasInput(weights) || taken.contains(op.input(weights).type)) return {};
  return asInput(op, data) + " with " + asInput(op, weights);
}

std::string requantizations(const DeclaredOp& op) {
  static const std::map<ElementType, TypeSet> outputs{{Float32, Int8 | Int16},
                                                      {Int8, quantizedTypes | Int32},
                                                      {Int16, Int8 | Int16 | Int32},
                                                      {Int32, Int8 | Int16},
                                                      {UInt8, Int8}};
  const auto found = outputs.find(op.input(0).type);
  if (!op.hasInput(0) || !op.hasOutput() || (found != outputs.end() && found->second.contains(op.output().type)))
    return {};
  return asInput(op, 0) + " with " + asOutput(op);
}

std::map<std::string_view, MicroKernel> listMicroKernels() {
  std::map<std::string_view, MicroKernel> kernels;
  const auto add = [&](const char* type, const char* method, TypeSet types = anyType) __attribute__((noinline))
                       ->MicroKernel& {
    return kernels[std::string_view(type).starts_with("CUSTOM:") ? type : knownOpSpec(type).type] = {method, types};
  };
  add("ABS", "Abs", Float32 | Int8 | Int16).objects(symmetricInt16, onlyQuantized<Int8>);
  add("ADD", "Add", Float32 | Int8 | Int16 | Int32)
      .objects(micro::unscaled, onlyPlain<Int32>, micro::summableScales)
      .errs(micro::ignoredActivation);
  add("ADD_N", "AddN", Float32 | Int8).errs(micro::offsetSums);
  add("ARG_MAX", "ArgMax", Float32 | Int8).alsoTypes(outputAmong<Int32>).objects(indicesAmong<Int32, 1>);
  add("ARG_MIN", "ArgMin", Float32 | Int8).alsoTypes(outputAmong<Int32>).objects(indicesAmong<Int32, 1>);
  add("ASSIGN_VARIABLE", "AssignVariable");
  add("AVERAGE_POOL_2D", "AveragePool2D", Float32 | Int8 | Int16).objects(micro::poolScales);
  add("BATCH_MATMUL", "BatchMatMul").alsoTypes(layerTypes<1, Int8, Int16>).objects(highestRank<5>, symmetricInt16);
  add("BATCH_TO_SPACE_ND", "BatchToSpaceNd", Float32 | Int8)
      .objects(highestRank<4>, micro::lowestRank3, indicesAmong<Int32, 1, 2>);
  add("BROADCAST_ARGS", "BroadcastArgs");
  add("BROADCAST_TO", "BroadcastTo").constants({1}).objects(highestRank<5>);
  add("CALL_ONCE", "CallOnce");
  add("CAST", "Cast", Float32 | Int8 | Int16 | Int32 | UInt32 | Bool)
      .alsoTypes(outputAmong<Float32 | Int8 | Int16 | Int32 | UInt32 | Bool>);
  add("CEIL", "Ceil", Float32);
  add("CONCATENATION", "Concatenation", Float32 | Int8 | Int16 | Int32 | Int64 | Bool)
      .objects(micro::concatenation, highestRank<6>, symmetricInt16);
  add("CONV_2D", "Conv2D")
      .alsoTypes(layerTypes<1, Int8 | Int4, Int8>)
      .objects(symmetricInt16, micro::biasAmong<indexTypes>);
  add("COS", "Cos", Float32);
  add("CUMSUM", "CumSum", Float32 | Int8).objects(indicesAmong<Int32, 1>).errs(micro::offsetSums);
  add("CUSTOM:CIRCULAR_BUFFER", "CircularBuffer");
  add("CUSTOM:SignalDelay", "Delay");
  add("CUSTOM:SignalEnergy", "Energy");
  add("CUSTOM:SignalFftAutoScale", "FftAutoScale");
  add("CUSTOM:SignalFilterBank", "FilterBank");
  add("CUSTOM:SignalFilterBankLog", "FilterBankLog");
  add("CUSTOM:SignalFilterBankSpectralSubtraction", "FilterBankSpectralSubtraction");
  add("CUSTOM:SignalFilterBankSquareRoot", "FilterBankSquareRoot");
  add("CUSTOM:SignalFramer", "Framer");
  add("CUSTOM:SignalIrfft", "Irfft");
  add("CUSTOM:SignalOverlapAdd", "OverlapAdd");
  add("CUSTOM:SignalPCAN", "PCAN");
  add("CUSTOM:SignalRfft", "Rfft");
  add("CUSTOM:SignalStacker", "Stacker");
  add("CUSTOM:SignalWindow", "Window");
  add("CUSTOM:TFLM_DECODE", "Decode");
  add("CUSTOM:TFLite_Detection_PostProcess", "DetectionPostprocess", Float32).alsoTypes(floatScores);
  add("CUSTOM:ethos-u", "EthosU");
  add("DEPTHWISE_CONV_2D", "DepthwiseConv2D")
      .alsoTypes(layerTypes<1, Int8 | Int4, Int8>)
      .objects(symmetricInt16, micro::biasAmong<Int64>, micro::depthMultiplier);
  add("DEPTH_TO_SPACE", "DepthToSpace", Float32 | Int8);
  add("DEQUANTIZE", "Dequantize", Int8 | Int16 | UInt8).errs(micro::firstScaleOnly<0>);
  add("DIV", "Div", Float32 | Int8 | Int32).objects(onlyPlain<Int32>);
  add("DYNAMIC_UPDATE_SLICE", "DynamicUpdateSlice", Float32 | Int8 | Int16 | Int32);
  add("ELU", "Elu", Float32 | Int8);
  add("EMBEDDING_LOOKUP", "EmbeddingLookup", Float32 | Int8).errs(micro::firstScaleOnly<1>);
  add("EQUAL", "Equal", Float32 | Int8 | Int32 | Int64 | Bool)
      .objects(micro::comparableScales, micro::broadcastRank<6>);
  add("EXP", "Exp", Float32);
  add("EXPAND_DIMS", "ExpandDims", Float32 | Int8 | Int16).constants({1}).objects(indicesAmong<Int32, 1>);
  add("FILL", "Fill", Float32 | Int8 | Int32).constants({0});
  add("FLOOR", "Floor", Float32);
  add("FLOOR_DIV", "FloorDiv", Float32);
  add("FLOOR_MOD", "FloorMod", Float32);
  add("FULLY_CONNECTED", "FullyConnected")
      .alsoTypes(layerTypes<1, Int8 | Int4, Int8>)
      .objects(micro::fullyConnected, micro::biasAmong<indexTypes>);
  add("GATHER", "Gather", Float32 | Int8).alsoTypes(int32Second);
  add("GATHER_ND", "GatherNd", Float32 | Int8).alsoTypes(int32Second);
  // GREATER has a case for INT16, but never sets the multipliers that it needs.
  add("GREATER", "Greater", Float32 | Int8 | Int32 | Int64).objects(micro::comparableScales, micro::broadcastRank<6>);
  add("GREATER_EQUAL", "GreaterEqual", Float32 | Int8 | Int32 | Int64)
      .objects(micro::comparableScales, micro::broadcastRank<6>);
  add("HARD_SWISH", "HardSwish", Float32 | Int8);
  add("IF", "If").objects(micro::call);
  add("L2_NORMALIZATION", "L2Normalization", Float32 | Int8).objects(highestRank<4>);
  add("L2_POOL_2D", "L2Pool2D", Float32);
  add("LEAKY_RELU", "LeakyRelu", Float32 | Int8 | Int16);
  add("LESS", "Less", Float32 | Int8 | Int32 | Int64).objects(micro::comparableScales, micro::broadcastRank<6>);
  add("LESS_EQUAL", "LessEqual", Float32 | Int8 | Int32 | Int64)
      .objects(micro::comparableScales, micro::broadcastRank<6>);
  add("LOG", "Log", Float32);
  add("LOGICAL_AND", "LogicalAnd");
  add("LOGICAL_NOT", "LogicalNot");
  add("LOGICAL_OR", "LogicalOr");
  add("LOGISTIC", "Logistic", Float32 | Int8 | Int16)
      .objects(micro::sigmoidOutput, symmetricInt16)
      .errs(micro::ignoredOutputScale);
  add("LOG_SOFTMAX", "LogSoftmax", Float32 | Int8).objects(fixedOutputExactly);
  add("MAXIMUM", "Maximum", Float32 | Int8 | Int16 | Int32 | Int64);
  add("MAX_POOL_2D", "MaxPool2D", Float32 | Int8 | Int16).objects(micro::poolScales);
  add("MEAN", "Mean", Float32 | Int8 | Int16).objects(indicesAmong<Int32, 1>);
  add("MINIMUM", "Minimum", Float32 | Int8 | Int16 | Int32 | Int64);
  add("MIRROR_PAD", "MirrorPad", Float32 | Int8);
  add("MUL", "Mul", Float32 | Int8 | Int16 | Int32).objects(symmetricInt16).errs(micro::unscaled);
  add("NEG", "Neg", Float32);
  add("NOT_EQUAL", "NotEqual", Float32 | Int8 | Int32 | Int64 | Bool)
      .objects(micro::comparableScales, micro::broadcastRank<6>);
  add("PACK", "Pack", Float32 | Int8 | Int16 | Int32 | Int64);
  add("PAD", "Pad", Float32 | Int8 | Int16 | Int32)
      .alsoTypes(int32Second)
      .constants({1})
      .objects(highestRank<5>, symmetricInt16);
  add("PADV2", "PadV2", Float32 | Int8 | Int16 | Int32).alsoTypes(int32Second).constants({1}).objects(highestRank<5>);
  add("PRELU", "Prelu", Float32 | Int8 | Int16).objects(micro::preluRank);
  add("QUANTIZE", "Quantize").alsoTypes(requantizations).objects(micro::quantize);
  add("READ_VARIABLE", "ReadVariable");
  add("REDUCE_ALL", "ReduceAll").objects(indicesAmong<Int32, 1>);
  add("REDUCE_MAX", "ReduceMax", Float32 | Int8).objects(indicesAmong<Int32, 1>, sameScale<Int8>);
  add("REDUCE_MIN", "ReduceMin", Float32 | Int8).objects(indicesAmong<Int32, 1>, sameScale<Int8>);
  add("RELU", "Relu", Float32 | Int8 | Int16).objects(symmetricInt16);
  add("RELU6", "Relu6", Float32 | Int8 | Int16).errs(sameScale<quantizedTypes>);
  add("RESHAPE", "Reshape").objects(micro::reshape);
  add("RESIZE_BILINEAR", "ResizeBilinear", Float32 | Int8).constants({1}).objects(indicesAmong<Int32, 1>);
  add("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", Float32 | Int8 | Int16)
      .constants({1})
      .objects(indicesAmong<Int32, 1>);
  add("REVERSE_V2", "ReverseV2", Float32 | Int8 | Int16 | Int32 | Int64 | UInt8 | Bool)
      .objects(indicesAmong<Int32, 1>, highestRank<6>, neighbouringAxes);
  add("ROUND", "Round", Float32);
  add("RSQRT", "Rsqrt", Float32 | Int8 | Int16).objects(symmetricInt16);
  add("SELECT_V2", "SelectV2", Float32 | Int8 | Int16).objects(micro::broadcastRank<5>);
  add("SHAPE", "Shape").alsoTypes(outputAmong<Int32>);
  add("SIN", "Sin", Float32);
  add("SLICE", "Slice", Float32 | Int8 | Int16 | Int32 | Bool).objects(highestRank<5>);
  add("SOFTMAX", "Softmax", Float32 | Int8 | Int16).objects(micro::softmaxOutput);
  add("SPACE_TO_BATCH_ND", "SpaceToBatchNd", Float32 | Int8)
      .objects(highestRank<4>, micro::lowestRank3, indicesAmong<Int32, 1, 2>)
      .errs(micro::spaceToBatch);
  add("SPACE_TO_DEPTH", "SpaceToDepth", Float32 | Int8);
  add("SPLIT", "Split", Float32 | Int8 | Int16 | Int32).constants({0});
  add("SPLIT_V", "SplitV", Float32 | Int8 | Int16 | Int32).constants({2});
  add("SQRT", "Sqrt", Float32);
  add("SQUARE", "Square", Float32);
  add("SQUARED_DIFFERENCE", "SquaredDifference", Float32 | Int8 | Int16 | Int32).objects(symmetricInt16);
  add("SQUEEZE", "Squeeze");
  add("STRIDED_SLICE", "StridedSlice", Float32 | Int8 | Int16 | Int32 | Bool)
      .constants({1, 2, 3})
      .objects(highestRank<4>, indicesAmong<Int32, 1, 2, 3>, micro::stridedSlice);
  add("SUB", "Sub", Float32 | Int8 | Int16 | Int32).objects(micro::unscaled, onlyPlain<Int32>, micro::summableScales);
  add("SUM", "Sum", Float32 | Int8 | Int16).objects(indicesAmong<Int32, 1>);
  add("SVDF", "Svdf").alsoTypes(layerTypes<1, Int8, TypeSet{}>).objects(micro::svdf);
  add("TANH", "Tanh", Float32 | Int8 | Int16).objects(symmetricInt16).errs(micro::ignoredOutputScale);
  add("TRANSPOSE", "Transpose", Float32 | Int8 | Int16)
      .constants({1})
      .objects(highestRank<5>, indicesAmong<Int32, 1>, micro::transpose);
  add("TRANSPOSE_CONV", "TransposeConv")
      .alsoTypes(layerTypes<1, Int8, Int8>)
      .objects(symmetricInt16, micro::biasAmong<Int16 | Int64>);
  add("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM")
      .alsoTypes(layerTypes<2, Int8, Int8>)
      .objects(micro::lstm)
      .errs(micro::hybridLstm);
  add("UNPACK", "Unpack", Float32 | Int8 | Int16 | Int32);
  add("VAR_HANDLE", "VarHandle");
  add("WHILE", "While").objects(micro::call);
  add("ZEROS_LIKE", "ZerosLike", Float32 | Int8 | Int32 | Int64);
  return kernels;
}

const MicroKernel* findMicroKernel(std::string_view type) {
  static const auto kernels = listMicroKernels();
  const auto found = kernels.find(type);
  return found == kernels.end() ? nullptr : &found->second;
}

}  // namespace

std::string_view microResolverMethod(std::string_view operatorType) {
  const MicroKernel* kernel = findMicroKernel(operatorType);
  return kernel ? kernel->method : std::string_view();
}

std::string microKernelObjection(const DeclaredOp& op, const Target& target) {
  const MicroKernel* kernel = findMicroKernel(op.op.type());
  if (!kernel) return {};
  const OpSpec& spec = opSpec(op.op);
  if (op.hasInput(spec.dataInput) && !kernel->types.contains(op.input(spec.dataInput).type))
    return "does not take " + asInput(op, spec.dataInput);
  if (const std::string types = kernel->moreTypes ? kernel->moreTypes(op) : ""; !types.empty())
    return "does not take " + types;
  for (const int input : kernel->constantInputs)
    if (op.hasInput(input) && !op.isConstant(input)) return "needs a constant as its " + spec.inputRole(input);
  if (!op.hasInput(0) || !op.hasOutput()) return {};
  for (const Objection objection : kernel->objections)
    if (const std::string_view words = objection(op); !words.empty()) return std::string(words);
  return std::string(target.delegate.empty() ? "" : cmsisNnObjection(op));
}

std::string_view microKernelMistake(const DeclaredOp& op) {
  const MicroKernel* kernel = findMicroKernel(op.op.type());
  if (!kernel || !op.hasInput(0) || !op.hasOutput()) return {};
  for (const Objection mistake : kernel->mistakes)
    if (const std::string_view words = mistake(op); !words.empty()) return words;
  // A reshape is right whenever its sizes add up.
  return std::ranges::count(kernel->objections, &micro::reshape) > 0 ? "" : micro::unstatedShape(op);
}

bool isPlannedCall(const Operator& op) { return opSpec(op).callsSubgraphs() && findMicroKernel(op.type()); }

}  // namespace flatlens

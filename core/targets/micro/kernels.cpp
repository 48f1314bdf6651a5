#include "core/targets/micro/kernels.h"

#include "core/ops/op_spec.h"
#include "core/targets/micro/objections.h"

namespace flatlens {
namespace {

using enum ElementType;

struct MicroKernel {
  std::string_view method;
  TypeSet types;  ///< of the data input
  std::string (*moreTypes)(const DeclaredOp&) = nullptr;
  std::vector<int> constantInputs;  ///< they decide a shape, which is fixed before the first run
  std::string_view (*objection)(const DeclaredOp&) = nullptr;
  TypeSet scratchTypes;  ///< of the second input, for which it asks for scratch memory

  MicroKernel& alsoTypes(decltype(moreTypes) check) { return moreTypes = check, *this; }
  MicroKernel& constants(std::initializer_list<int> inputs) { return constantInputs = inputs, *this; }
  MicroKernel& objects(decltype(objection) check) { return objection = check, *this; }
  MicroKernel& scratchFor(TypeSet weights) { return scratchTypes = weights, *this; }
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

template <TypeSet types>
std::string outputAmong(const DeclaredOp& op) {
  return !op.hasOutput() || types.contains(op.output().type) ? "" : asOutput(op);
}

/// Floats by floats, and the listed weights for INT8 and for INT16 activations.
template <int weights, TypeSet forInt8, TypeSet forInt16>
std::string layerTypes(const DeclaredOp& op) {
  const int data = opSpec(op.op).dataInput;
  const ElementType input = op.input(data).type;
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
  add("ABS", "Abs", Float32 | Int8 | Int16);
  add("ADD", "Add", Float32 | Int8 | Int16 | Int32).objects(micro::add);
  add("ADD_N", "AddN", Float32 | Int8).scratchFor(anyType);
  add("ARG_MAX", "ArgMax", Float32 | Int8).alsoTypes(outputAmong<Int32>);
  add("ARG_MIN", "ArgMin", Float32 | Int8).alsoTypes(outputAmong<Int32>);
  add("ASSIGN_VARIABLE", "AssignVariable");
  add("AVERAGE_POOL_2D", "AveragePool2D", Float32 | Int8 | Int16);
  add("BATCH_MATMUL", "BatchMatMul").alsoTypes(layerTypes<1, Int8, Int16>).scratchFor(Int4);
  add("BATCH_TO_SPACE_ND", "BatchToSpaceNd", Float32 | Int8);
  add("BROADCAST_ARGS", "BroadcastArgs");
  add("BROADCAST_TO", "BroadcastTo").constants({1});
  add("CALL_ONCE", "CallOnce");
  add("CAST", "Cast", Float32 | Int8 | Int16 | Int32 | UInt32 | Bool)
      .alsoTypes(outputAmong<Float32 | Int8 | Int16 | Int32 | UInt32 | Bool>);
  add("CEIL", "Ceil", Float32);
  add("CONCATENATION", "Concatenation", Float32 | Int8 | Int16 | Int32 | Int64 | Bool).objects(micro::concatenation);
  add("CONV_2D", "Conv2D").alsoTypes(layerTypes<1, Int8 | Int4, Int8>).scratchFor(Int4);
  add("COS", "Cos", Float32);
  add("CUMSUM", "CumSum", Float32 | Int8);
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
  add("CUSTOM:SignalRfft", "Rfft").scratchFor(anyType);
  add("CUSTOM:SignalStacker", "Stacker");
  add("CUSTOM:SignalWindow", "Window");
  add("CUSTOM:TFLM_DECODE", "Decode");
  add("CUSTOM:TFLite_Detection_PostProcess", "DetectionPostprocess").scratchFor(anyType);
  add("CUSTOM:ethos-u", "EthosU");
  add("DEPTHWISE_CONV_2D", "DepthwiseConv2D").alsoTypes(layerTypes<1, Int8 | Int4, Int8>).scratchFor(Int4);
  add("DEPTH_TO_SPACE", "DepthToSpace", Float32 | Int8);
  add("DEQUANTIZE", "Dequantize", Int8 | Int16 | UInt8).objects(micro::dequantize);
  add("DIV", "Div", Float32 | Int8 | Int32);
  add("DYNAMIC_UPDATE_SLICE", "DynamicUpdateSlice", Float32 | Int8 | Int16 | Int32);
  add("ELU", "Elu", Float32 | Int8);
  add("EMBEDDING_LOOKUP", "EmbeddingLookup", Float32 | Int8).objects(micro::embedding);
  add("EQUAL", "Equal", Float32 | Int8 | Int32 | Int64 | Bool);
  add("EXP", "Exp", Float32);
  add("EXPAND_DIMS", "ExpandDims", Float32 | Int8 | Int16).constants({1});
  add("FILL", "Fill", Float32 | Int8 | Int32).constants({0});
  add("FLOOR", "Floor", Float32);
  add("FLOOR_DIV", "FloorDiv", Float32);
  add("FLOOR_MOD", "FloorMod", Float32);
  add("FULLY_CONNECTED", "FullyConnected")
      .alsoTypes(layerTypes<1, Int8 | Int4, Int8>)
      .objects(micro::fullyConnected)
      .scratchFor(Int4);
  add("GATHER", "Gather", Float32 | Int8).alsoTypes(int32Second);
  add("GATHER_ND", "GatherNd", Float32 | Int8).alsoTypes(int32Second);
  add("GREATER", "Greater", Float32 | Int8 | Int16 | Int32 | Int64);
  add("GREATER_EQUAL", "GreaterEqual", Float32 | Int8 | Int32 | Int64);
  add("HARD_SWISH", "HardSwish", Float32 | Int8);
  add("IF", "If").objects(micro::call);
  add("L2_NORMALIZATION", "L2Normalization", Float32 | Int8);
  add("L2_POOL_2D", "L2Pool2D", Float32);
  add("LEAKY_RELU", "LeakyRelu", Float32 | Int8 | Int16);
  add("LESS", "Less", Float32 | Int8 | Int32 | Int64);
  add("LESS_EQUAL", "LessEqual", Float32 | Int8 | Int32 | Int64);
  add("LOG", "Log", Float32);
  add("LOGICAL_AND", "LogicalAnd");
  add("LOGICAL_NOT", "LogicalNot");
  add("LOGICAL_OR", "LogicalOr");
  add("LOGISTIC", "Logistic", Float32 | Int8 | Int16);
  add("LOG_SOFTMAX", "LogSoftmax", Float32 | Int8);
  add("MAXIMUM", "Maximum", Float32 | Int8 | Int16 | Int32 | Int64);
  add("MAX_POOL_2D", "MaxPool2D", Float32 | Int8 | Int16);
  add("MEAN", "Mean", Float32 | Int8 | Int16).scratchFor(anyType);
  add("MINIMUM", "Minimum", Float32 | Int8 | Int16 | Int32 | Int64);
  add("MIRROR_PAD", "MirrorPad", Float32 | Int8).scratchFor(anyType);
  add("MUL", "Mul", Float32 | Int8 | Int16 | Int32).objects(micro::arithmetic);
  add("NEG", "Neg", Float32);
  add("NOT_EQUAL", "NotEqual", Float32 | Int8 | Int32 | Int64 | Bool);
  add("PACK", "Pack", Float32 | Int8 | Int16 | Int32 | Int64);
  add("PAD", "Pad", Float32 | Int8 | Int16 | Int32).alsoTypes(int32Second).constants({1});
  add("PADV2", "PadV2", Float32 | Int8 | Int16 | Int32).alsoTypes(int32Second).constants({1});
  add("PRELU", "Prelu", Float32 | Int8);
  add("QUANTIZE", "Quantize").alsoTypes(requantizations).objects(micro::quantize);
  add("READ_VARIABLE", "ReadVariable");
  add("REDUCE_ALL", "ReduceAll").scratchFor(anyType);
  add("REDUCE_MAX", "ReduceMax", Float32 | Int8).scratchFor(anyType);
  add("REDUCE_MIN", "ReduceMin", Float32 | Int8).scratchFor(anyType);
  add("RELU", "Relu", Float32 | Int8 | Int16);
  add("RELU6", "Relu6", Float32 | Int8 | Int16).objects(micro::relu6);
  add("RESHAPE", "Reshape").objects(micro::reshape);
  add("RESIZE_BILINEAR", "ResizeBilinear", Float32 | Int8).constants({1});
  add("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", Float32 | Int8 | Int16).constants({1});
  add("REVERSE_V2", "ReverseV2", Float32 | Int8 | Int16 | Int32 | Int64 | UInt8 | Bool);
  add("ROUND", "Round", Float32);
  add("RSQRT", "Rsqrt", Float32 | Int8 | Int16);
  add("SELECT_V2", "SelectV2", Float32 | Int8 | Int16);
  add("SHAPE", "Shape").alsoTypes(outputAmong<Int32>);
  add("SIN", "Sin", Float32);
  add("SLICE", "Slice", Float32 | Int8 | Int16 | Int32 | Bool);
  add("SOFTMAX", "Softmax", Float32 | Int8 | Int16);
  add("SPACE_TO_BATCH_ND", "SpaceToBatchNd", Float32 | Int8).objects(micro::spaceToBatch);
  add("SPACE_TO_DEPTH", "SpaceToDepth", Float32 | Int8);
  add("SPLIT", "Split", Float32 | Int8 | Int16 | Int32).constants({0});
  add("SPLIT_V", "SplitV", Float32 | Int8 | Int16 | Int32).constants({2});
  add("SQRT", "Sqrt", Float32);
  add("SQUARE", "Square", Float32);
  add("SQUARED_DIFFERENCE", "SquaredDifference", Float32 | Int8 | Int16 | Int32);
  add("SQUEEZE", "Squeeze");
  add("STRIDED_SLICE", "StridedSlice", Float32 | Int8 | Int16 | Int32 | Bool)
      .constants({1, 2, 3})
      .objects(micro::stridedSlice);
  add("SUB", "Sub", Float32 | Int8 | Int16 | Int32).objects(micro::arithmetic);
  add("SUM", "Sum", Float32 | Int8 | Int16).scratchFor(anyType);
  add("SVDF", "Svdf").alsoTypes(layerTypes<1, Int8, TypeSet{}>).objects(micro::svdf).scratchFor(anyType);
  add("TANH", "Tanh", Float32 | Int8 | Int16);
  add("TRANSPOSE", "Transpose", Float32 | Int8 | Int16).constants({1}).objects(micro::transpose);
  add("TRANSPOSE_CONV", "TransposeConv").alsoTypes(layerTypes<1, Int8, Int8>).scratchFor(Int8 | Int4);
  add("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM")
      .alsoTypes(layerTypes<2, Int8, Int8>)
      .objects(micro::lstm)
      .scratchFor(anyType);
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

std::string microKernelObjection(const DeclaredOp& op) {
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
  // A reshape is taken whenever its sizes add up.
  if (kernel->objection != micro::reshape && !micro::unstatedShape(op).empty())
    return std::string(micro::unstatedShape(op));
  return kernel->objection ? std::string(kernel->objection(op)) : "";
}

bool asksForScratch(const DeclaredOp& op) {
  const MicroKernel* kernel = findMicroKernel(op.op.type());
  return kernel && kernel->scratchTypes.contains(op.input(1).type);
}

bool isPlannedCall(const Operator& op) { return opSpec(op).callsSubgraphs() && findMicroKernel(op.type()); }

}  // namespace flatlens

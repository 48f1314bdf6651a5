#include "core/targets/micro/kernel_memory.h"

#include "core/model/declared_size.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/tflite/custom/decode.h"
#include "core/targets/micro/cmsis_nn.h"
#include "core/targets/objections.h"

namespace flatlens {
namespace {

/// Notes what one kernel does.
struct Preparation {
  const DeclaredOp& op;
  bool isHost;
  bool usesCmsisNn;
  KernelMemory memory;

  int64_t word() const { return isHost ? 8 : 4; }
  ElementType type() const { return op.input(opSpec(op.op).dataInput).type; }
  bool isQuantized() const { return type() == ElementType::Int8 || type() == ElementType::Int16; }
  static int64_t size(const Tensor& tensor, int axis) {
    return axis < std::ssize(tensor.shape) ? std::max(tensor.shape[axis], 0) : 0;
  }

  void view(std::initializer_list<int> inputs) {
    for (const int input : inputs)
      if (op.hasInput(input)) memory.requests.push_back({&op.input(input), 0});
  }
  void viewOutput(size_t index = 0) {
    if (op.hasOutput(index)) memory.requests.push_back({&op.output(index), 0});
  }
  void viewAll() {
    for (int i = 0; i < std::ssize(op.op.inputs); ++i) view({i});
    for (size_t i = 0; i < op.op.outputs.size(); ++i) viewOutput(i);
  }
  void keep(int64_t bytes) { memory.requests.push_back({nullptr, bytes}); }
  void keepShapeOf(const Tensor& tensor) { keep(4 + 4 * std::ssize(tensor.shape)); }
  void keepMultipliers(int64_t channels) {
    keep(4 * channels);
    keep(4 * channels);
  }
  void scratch(int64_t bytes) { memory.scratch.push_back(bytes); }
  /// CMSIS-NN's, or else room to unpack 4-bit weights.
  void layerScratch() {
    if (usesCmsisNn)
      memory.scratch = cmsisNnScratch(op);
    else if (op.input(1).type == ElementType::Int4)
      scratch(declaredElements(op.input(1)));
  }
  int64_t customOption(const char* name) const {
    return std::clamp<int64_t>(flexInteger(customOptionsMap(op.op)[name]), 0, INT32_MAX);
  }
};

using Prepare = void (*)(Preparation&);

void viewsNothing(Preparation& /*kernel*/) {}

void viewsAll(Preparation& kernel) { kernel.viewAll(); }

template <int... inputs>
void viewsInputs(Preparation& kernel) {
  kernel.view({inputs...});
}

/// Those inputs, and then the output.
template <int... inputs>
void viewsEnds(Preparation& kernel) {
  kernel.view({inputs...});
  kernel.viewOutput();
}

void rewritesShape(Preparation& kernel) {
  kernel.viewAll();
  kernel.keepShapeOf(kernel.op.output());
}

template <int hostBytes, int deviceBytes>
void keepsForInt8(Preparation& kernel) {
  kernel.viewAll();
  if (kernel.type() == ElementType::Int8) kernel.keep(std::array{deviceBytes, hostBytes}[kernel.isHost]);
}

void preparesAddN(Preparation& kernel) {
  keepsForInt8<40, 40>(kernel);
  kernel.scratch(kernel.word() * std::ssize(kernel.op.op.inputs));
}

template <int channelAxis>
void preparesConvolution(Preparation& kernel) {
  viewsEnds<0, 1>(kernel);

  if (!kernel.usesCmsisNn || kernel.isQuantized())
    kernel.keepMultipliers(Preparation::size(kernel.op.input(1), channelAxis));
  kernel.viewAll();
  kernel.layerScratch();
}

void preparesTransposed(Preparation& kernel) {
  viewsEnds<2, 1>(kernel);
  kernel.keepMultipliers(Preparation::size(kernel.op.input(1), 0));
  if (kernel.type() == ElementType::Float32) return;
  viewsEnds<2, 1, 3>(kernel);
  if (!kernel.isQuantized()) return;
  if (kernel.usesCmsisNn && kernel.type() == ElementType::Int8) return kernel.layerScratch();
  kernel.scratch(declaredElements(kernel.op.output()) * (kernel.type() == ElementType::Int8 ? 4 : 8));
  if (kernel.op.input(3).type == ElementType::Int16) kernel.scratch(8 * declaredElements(kernel.op.input(3)));
}

void preparesDense(Preparation& kernel) {
  kernel.viewAll();
  const Quantization& weights = kernel.op.input(1).quantization;
  if (kernel.isQuantized() && weights.isPerChannel()) kernel.keepMultipliers(std::ssize(weights.scales));
  kernel.layerScratch();
}

/// It keeps a transposed copy of an operand for good, also of one that is computed.
void preparesBatchProduct(Preparation& kernel) {
  kernel.viewAll();
  if (kernel.isQuantized()) kernel.keep(28);
  for (const int input : {0, 1}) {
    if (input == 0 ? kernel.op.option("adj_x") == 0 : kernel.op.option("adj_y") != 0) continue;
    kernel.keep(3 * kernel.word());
    kernel.keepShapeOf(kernel.op.input(input));
    kernel.keep(declaredBytes(kernel.op.input(input)));
  }
  kernel.keepShapeOf(kernel.op.output());
}

void preparesAverage(Preparation& kernel) {
  kernel.viewAll();
  if (!kernel.usesCmsisNn) return;
  kernel.viewAll();
  kernel.layerScratch();
}

void preparesJoin(Preparation& kernel) {
  kernel.view({0});
  kernel.viewAll();
}

void preparesEmbedding(Preparation& kernel) {
  rewritesShape(kernel);
  kernel.keep(2 * kernel.word());
}

void preparesMirror(Preparation& kernel) {
  kernel.viewAll();
  kernel.memory.scratch.assign(2, 4 * int64_t{kernel.op.rank(0)});
}

template <bool adds>
void preparesReduction(Preparation& kernel) {
  kernel.viewAll();
  kernel.view({0, 1});
  if (kernel.type() == ElementType::Int8) kernel.viewOutput();
  if (adds && kernel.isQuantized()) kernel.scratch(4 * declaredElements(kernel.op.output()));
  kernel.scratch(4 * int64_t{kernel.op.rank(0)});
  kernel.scratch(4 * declaredElements(kernel.op.input(1)));
}

void preparesReshape(Preparation& kernel) {
  viewsEnds<0>(kernel);
  if (std::ranges::count(kernel.op.output().shape, -1) > 0) kernel.keepShapeOf(kernel.op.output());
}

void preparesSoftmax(Preparation& kernel) {
  constexpr int tableBytes = 2 * 513;
  kernel.viewAll();
  for (int table = 0; table < 2 && kernel.type() == ElementType::Int16; ++table) kernel.keep(tableBytes);
}

void preparesSvdf(Preparation& kernel) {
  kernel.viewAll();
  kernel.scratch(4 * Preparation::size(kernel.op.input(0), 0) * Preparation::size(kernel.op.input(1), 0));
  if (kernel.isQuantized()) kernel.scratch(4 * declaredElements(kernel.op.output()));
}

void preparesLstm(Preparation& kernel) {
  kernel.viewAll();
  const Tensor& cell = kernel.op.input(19);
  const bool isDelegated = kernel.usesCmsisNn && kernel.isQuantized();
  // CMSIS-NN folds the zero points into a bias for each of the eight products.
  for (int product = 0; product < 8 && isDelegated; ++product) kernel.keep(declaredBytes(kernel.op.input(13)));
  kernel.memory.scratch.assign(isDelegated ? 3 : 4, declaredBytes(cell));
}

void preparesDetection(Preparation& kernel) {
  kernel.view({0, 1, 2});
  const int64_t boxes = Preparation::size(kernel.op.input(0), 1), list = 4 * boxes,
                most = kernel.customOption("max_detections");
  kernel.memory.scratch = {boxes,
                           4 * list,
                           4 * declaredElements(kernel.op.input(1)),
                           list,
                           list,
                           most * list,
                           most * list,
                           list,
                           most * list,
                           std::max(kernel.customOption("num_classes"), most) * list,
                           std::min(boxes, most) * list};
}

void preparesDecode(Preparation& kernel) {
  const DeclaredOp& op = kernel.op;
  kernel.keep(kernel.word() * std::ssize(op.op.outputs));
  for (int i = 0; i < std::ssize(op.op.outputs); ++i) {
    kernel.view({2 * i, 2 * i + 1});
    kernel.viewOutput(i);
    const auto scheme = op.model.storedData(op.input(2 * i + 1)).load<DecodeScheme>(0);
    kernel.keep(kernel.word() * (scheme == DecodeScheme::Table ? 9 : scheme == DecodeScheme::Huffman ? 7 : 10));
    const Quantization& quantization = op.output(i).quantization;
    if (scheme == DecodeScheme::Pruned && quantization.isPerChannel() && hasZeroPoint(op.output(i)))
      kernel.keep(std::ssize(quantization.scales));
  }
}

/// KissFFT's plan has twiddles for one and a quarter turns.
void preparesFourier(Preparation& kernel) {
  const int64_t bytes = kernel.customOption("fft_length") * elementSize(kernel.type());
  kernel.memory.state.push_back(3 * kernel.word() + 264 + bytes * 5 / 2);
  kernel.viewAll();
  kernel.scratch(bytes);
}

template <int extraChannels, int bytesEach>
void keepsChannels(Preparation& kernel) {
  kernel.memory.state.push_back((kernel.customOption("num_channels") + extraChannels) * bytesEach);
  kernel.viewAll();
}

/// On x86-64, and on Cortex-M, where an enumeration has one byte.
struct OptionSizes {
  RecordSize host;
  RecordSize device = host;
};

struct StateSizes {
  int host = 0;
  int device = host;
  int cmsisNn = device;
};

struct MemoryRow {
  OptionSizes options;
  StateSizes state;
  Prepare prepare;
};

std::map<std::string_view, MemoryRow> listMemory() {
  std::map<std::string_view, MemoryRow> rows;
  const auto add = [&](std::initializer_list<const char*> types, OptionSizes options, StateSizes state,
                       Prepare prepare = viewsAll) __attribute__((noinline)) {
    for (const char* type : types) rows[type] = {options, state, prepare};
  };
  constexpr OptionSizes none, oneEnum{{4}, {1, 1}}, twoEnums{{8}, {2, 1}}, oneInt{{4}}, twoInts{{8}}, twoFlags{{2, 1}};
  add({"BROADCAST_ARGS",
       "BROADCAST_TO",
       "CEIL",
       "COS",
       "DYNAMIC_UPDATE_SLICE",
       "EXP",
       "EXPAND_DIMS",
       "FILL",
       "FLOOR_DIV",
       "FLOOR_MOD",
       "LOG",
       "LOGICAL_NOT",
       "REVERSE_V2",
       "ROUND",
       "SIN",
       "SLICE",
       "SQRT",
       "SQUARE",
       "TRANSPOSE",
       "ZEROS_LIKE",
       "CUSTOM:SignalFftAutoScale",
       "CUSTOM:SignalFilterBankSquareRoot"},
      none, {});
  add({"FLOOR", "LOGICAL_AND", "LOGICAL_OR", "MAXIMUM", "MINIMUM", "NEG"}, none, {}, viewsNothing);
  add({"ABS", "PRELU", "RELU", "RSQRT"}, none, {28});
  add({"ADD"}, twoEnums, {60});
  add({"ADD_N"}, none, {}, preparesAddN);
  add({"ARG_MAX", "ARG_MIN", "SHAPE"}, oneEnum, {}, viewsNothing);
  add({"ASSIGN_VARIABLE"}, none, {4, 0}, viewsInputs<1>);
  add({"AVERAGE_POOL_2D"}, {{40}}, {32, 32, 36}, preparesAverage);
  add({"BATCH_MATMUL"}, {{3, 1}}, {32, 16, 36}, preparesBatchProduct);
  add({"BATCH_TO_SPACE_ND"}, none, {}, viewsEnds<0>);
  add({"CALL_ONCE"}, oneInt, {8}, viewsNothing);
  add({"CAST"}, twoEnums, {});
  add({"CONCATENATION"}, twoInts, {80, 24}, preparesJoin);
  add({"CONV_2D"}, {{28}}, {80, 56, 60}, preparesConvolution<0>);
  add({"CUMSUM"}, twoFlags, {}, keepsForInt8<36, 36>);
  add({"DEPTHWISE_CONV_2D"}, {{28}}, {80, 56, 60}, preparesConvolution<3>);
  add({"DEPTH_TO_SPACE", "SPACE_TO_DEPTH"}, oneInt, {}, rewritesShape);
  add({"DEQUANTIZE", "QUANTIZE"}, none, {32});
  add({"DIV"}, oneEnum, {28});
  add({"ELU"}, none, {256});
  add({"EMBEDDING_LOOKUP"}, none, {}, preparesEmbedding);
  add({"EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL"}, none, {32}, viewsInputs<0, 1>);
  add({"FULLY_CONNECTED"}, {{32, 8}, {5, 1}}, {72, 48, 72}, preparesDense);
  add({"GATHER"}, twoInts, {}, rewritesShape);
  add({"GATHER_ND"}, none, {}, rewritesShape);
  add({"HARD_SWISH"}, none, {20});
  add({"IF"}, twoInts, {8}, viewsInputs<0>);
  add({"L2_NORMALIZATION"}, oneEnum, {4});
  add({"L2_POOL_2D"}, {{40}}, {}, rewritesShape);
  add({"LEAKY_RELU"}, oneInt, {24});
  add({"LOGISTIC"}, none, {16});
  add({"LOG_SOFTMAX"}, none, {}, keepsForInt8<40, 28>);
  add({"MAX_POOL_2D"}, {{40}}, {32, 32, 36});
  add({"MEAN", "SUM"}, {{1, 1}}, {44}, preparesReduction<true>);
  add({"MIRROR_PAD"}, oneEnum, {20}, preparesMirror);
  add({"MUL"}, oneEnum, {36});
  add({"PACK", "UNPACK"}, twoInts, {}, viewsNothing);
  add({"PAD", "PADV2"}, none, {56});
  add({"READ_VARIABLE"}, none, {}, viewsInputs<0>);
  add({"REDUCE_ALL", "REDUCE_MAX", "REDUCE_MIN"}, {{1, 1}}, {44}, preparesReduction<false>);
  add({"RELU6"}, none, {8}, viewsInputs<0>);
  add({"RESHAPE"}, {{36}}, {}, preparesReshape);
  add({"RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"}, twoFlags, {});
  add({"SELECT_V2"}, none, {1});
  add({"SOFTMAX"}, oneInt, {80, 56, 64}, preparesSoftmax);
  add({"SPACE_TO_BATCH_ND"}, none, {4}, viewsEnds<0>);
  add({"SPLIT"}, oneInt, {}, viewsInputs<0>);
  add({"SPLIT_V"}, oneInt, {}, viewsInputs<2>);
  add({"SQUARED_DIFFERENCE"}, none, {112});
  add({"SQUEEZE"}, {{36}}, {});
  add({"STRIDED_SLICE"}, {{24}}, {84});
  add({"SUB"}, twoEnums, {52});
  add({"SVDF"}, {{12}, {8}}, {36, 36, 40}, preparesSvdf);
  add({"TANH"}, none, {16}, viewsEnds<0, 0>);
  add({"TRANSPOSE_CONV"}, {{20}, {16}}, {88, 72, 76}, preparesTransposed);
  add({"UNIDIRECTIONAL_SEQUENCE_LSTM"}, {{16}}, {688, 688, 912}, preparesLstm);
  add({"VAR_HANDLE"}, {{16, 8}, {8}}, {4}, viewsNothing);
  add({"WHILE"}, twoInts, {8}, viewsNothing);
  add({"CUSTOM:CIRCULAR_BUFFER", "CUSTOM:SignalEnergy", "CUSTOM:SignalFilterBankLog", "CUSTOM:SignalWindow"}, none,
      {8});
  add({"CUSTOM:SignalFilterBank"}, none, {64, 36}, keepsChannels<1, 8>);
  add({"CUSTOM:SignalFilterBankSpectralSubtraction"}, none, {56, 44}, keepsChannels<0, 4>);
  add({"CUSTOM:SignalPCAN"}, none, {4});
  add({"CUSTOM:SignalRfft"}, none, {48, 32}, preparesFourier);
  add({"CUSTOM:TFLM_DECODE"}, none, {}, preparesDecode);
  add({"CUSTOM:TFLite_Detection_PostProcess"}, none, {112}, preparesDetection);
  return rows;
}

}  // namespace

std::optional<KernelMemory> kernelMemory(const DeclaredOp& op, const Target& target) {
  static const auto rows = listMemory();
  const auto found = rows.find(op.op.type());
  if (found == rows.end()) return std::nullopt;
  const MemoryRow& row = found->second;
  Preparation kernel{op, target.processor == Processor::X64, !target.delegate.empty()};
  kernel.memory.options = kernel.isHost ? row.options.host : row.options.device;
  const int stateBytes = kernel.isHost ? row.state.host : kernel.usesCmsisNn ? row.state.cmsisNn : row.state.device;
  if (stateBytes > 0) kernel.memory.state.push_back(stateBytes);
  row.prepare(kernel);
  return std::move(kernel.memory);
}

}  // namespace flatlens

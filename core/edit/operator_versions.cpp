// The versions that LiteRT's converter gives operators, as of TensorFlow 2.19.

#include "core/base/text.h"
#include "core/edit/settle.h"

namespace flatlens {
namespace {

/// An operator needs the highest version whose conditions all hold. They are, for input N or output N:
/// `iN=TYPE|TYPE`, `oN=TYPE`, `iN>RANK`; `+field` and `-field` for an option that is set or not; and the words that
/// `VersionProbe::holdsByName` knows.
struct VersionRule {
  std::string_view types;
  std::string_view versions;
};

constexpr VersionRule versionRules[] = {
    {"CONV_2D",
     "2 i0=FLOAT32 i1=INT8,3 i0=INT8,4 i0=INT16,5 i0=FLOAT32 i1=INT8 channels1,6 grouped,7 i1=INT4,"
     "8 i0=INT16 +quantized_bias_type"},
    {"DEPTHWISE_CONV_2D",
     "2 dilated,3 i0=INT8,4 i0=FLOAT32 i1=INT8,5 i0=INT16,6 i0=FLOAT32 i1=INT8 channels1,7 i1=INT4"},
    {"TRANSPOSE_CONV", "2 i1=INT8,3 i3>0,4 +fused_activation_function,5 i2=INT16 +quantized_bias_type"},
    {"FULLY_CONNECTED",
     "2 +weights_format,3 i0=FLOAT32 i1=INT8,4 i0=INT8,5 +keep_num_dims,6 two,7 i0=INT16,8 sparse,"
     "9 i0=FLOAT32 i1=INT8 +asymmetric_quantize_inputs,10 i0=INT8 i1=INT4,11 i0=INT16 +quantized_bias_type,"
     "12 i0=FLOAT32 i1=INT8 channels1,13 i0=INT16 i1=INT4"},
    {"BATCH_MATMUL", "2 i0=INT8,3 i0=INT16,4 i0=FLOAT32 i1=INT8 +asymmetric_quantize_inputs"},
    {"SVDF", "2 i0=FLOAT32 i1=INT8,3 i0=INT8,4 i0=FLOAT32 i1=INT8 +asymmetric_quantize_inputs"},
    {"RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_LSTM",
     "2 i1=INT8 o0=FLOAT32,3 i1=INT8 o0=FLOAT32 +asymmetric_quantize_inputs"},
    {"LSTM", "2 +kernel_type,3 i0=FLOAT32 i2=INT8,4 i0=FLOAT32 i2=INT8 +asymmetric_quantize_inputs"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM",
     "2 i0=FLOAT32 i2=INT8,3 i0=FLOAT32 i2=INT8 +asymmetric_quantize_inputs,4 +diagonal_recurrent_tensors"},
    {"ADD", "2 i0=INT8,3 i0=INT16 -pot_scale_int16,4 i0=INT64,5 i0=INT16 plain"},
    {"SUB", "2 i0=INT8,3 broadcast5,4 i0=INT64,5 i0=INT16 -pot_scale_int16"},
    {"MUL", "2 i0=INT8,3 amplifies,4 i0=INT16,5 i0=INT64,6 i0=COMPLEX64,7 i0=UINT32,7 i0=INT16 plain"},
    {"DIV", "2 broadcast5"},
    {"MAXIMUM MINIMUM", "2 i0=INT8,3 broadcast5,4 i0=INT16"},
    {"AVERAGE_POOL_2D MAX_POOL_2D TANH LOGISTIC SOFTMAX MEAN MIRROR_PAD REDUCE_MAX REDUCE_MIN RELU6 RSQRT LESS "
     "GREATER_EQUAL",
     "2 i0=INT8,3 i0=INT16"},
    {"SPACE_TO_DEPTH DEPTH_TO_SPACE SPLIT_V SUM LOG_SOFTMAX GREATER LESS_EQUAL SQUARED_DIFFERENCE L2_NORMALIZATION",
     "2 i0=INT8"},
    {"EXP LOG REDUCE_PROD FLOOR_MOD", "2 i0=INT8|INT16"},
    {"CONCATENATION PACK", "2 i0=INT8,3 i0=INT16,4 i0=UINT32"},
    {"PAD PADV2", "2 i0=INT8,3 i0=INT16,4 i0>4"},
    {"ARG_MAX ARG_MIN", "2 i0=INT8,3 i0=BOOL"},
    {"RESIZE_BILINEAR", "2 i0=INT8,3 +half_pixel_centers,4 i0=INT16"},
    {"RESIZE_NEAREST_NEIGHBOR", "2 i0=INT8,3 +half_pixel_centers,3 +align_corners,4 i0=INT16"},
    {"SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", "2 i0=INT8,3 rank3,4 i0=INT16"},
    {"ABS", "2 i0=INT8|UINT8,3 i0=INT16,4 i0=INT16 plain,5 i0=INT32"},
    {"RELU", "2 i0=INT8|UINT8,3 i0=INT16"},
    {"GELU", "2 i0=INT8|UINT8"},
    {"LEAKY_RELU", "2 i0=INT16"},
    {"SIGN", "2 i0=INT32"},
    {"FLOOR_DIV", "2 i0=FLOAT32,3 i0=INT8|INT16"},
    {"EQUAL", "2 i0=INT8,3 i0=STRING,4 i0=INT16"},
    {"NOT_EQUAL", "2 i0=INT8,3 i0=STRING"},
    {"SELECT", "2 i0=INT8,3 i0>4,3 i1>4,4 i1=UINT32"},
    {"SELECT_V2", "2 i1=UINT32"},
    {"TRANSPOSE", "2 i0=INT8,3 i0=BOOL,4 i0>4,5 i0=INT16,6 i0>5"},
    {"SLICE", "2 i0=INT8,3 i0=STRING,4 i0=INT16,5 i0>4,6 i0=UINT32"},
    {"STRIDED_SLICE", "2 i0=INT8,3 i0=BOOL,4 i0>4,5 i0=STRING,6 +ellipsis_mask,6 +new_axis_mask,7 i0=UINT32,8 +offset"},
    {"SPLIT", "2 i1=INT8,3 i1=INT32,4 i1=INT16"},
    {"UNPACK", "2 i0=INT8|UINT8,3 i0=BOOL,4 i0=INT16"},
    {"GATHER", "2 i0=INT8,3 i0=BOOL,4 i0=INT16,5 +batch_dims,6 i1=INT16,7 i0=INT4"},
    {"GATHER_ND", "2 i0=STRING,3 i0=INT16,4 i1=INT16,5 i0=BOOL"},
    {"EMBEDDING_LOOKUP", "4 i1=INT4,4 channels1"},
    {"TILE", "2 i0=STRING,3 i0=INT8"},
    {"SQUEEZE", "2 i0=STRING"},
    {"REVERSE_V2", "2 i0=BOOL,3 i0=INT8"},
    {"FILL", "2 i1=BOOL|STRING,3 i1=INT8|INT16,4 i1=FLOAT16"},
    {"RANGE", "2 i0=INT64"},
    {"BROADCAST_TO", "2,3 i0=INT8|INT16"},
    {"SPARSE_TO_DENSE", "2 i2=INT64,3 i2=INT8|UINT8"},
    {"DYNAMIC_UPDATE_SLICE", "2 i2=INT64,3 i0=FLOAT16"},
    {"TOPK_V2", "2 i0=INT8,3 i0=INT16,3 i1=INT16,3 o1=INT16"},
    {"WHERE", "2 i0=FLOAT32|INT8|UINT8|INT32|UINT32|INT64"},
    {"FAKE_QUANT", "2 +narrow_range"},
    {"QUANTIZE", "2 o0=INT16,3 channelsOut"},
    {"DEQUANTIZE", "2 i0=INT8,3 i0=INT16|FLOAT16,5 i0=INT8 channels0,6 i0=INT4"},
    {"CAST",
     "2 i0=UINT32,2 o0=UINT32,3 i0=INT8,3 o0=INT8,4 i0=UINT16,4 o0=UINT16,5 i0=FLOAT16|FLOAT64,5 o0=FLOAT16|FLOAT64,"
     "6 i0=INT4,7 i0=BFLOAT16,7 o0=BFLOAT16"},
};

class VersionProbe {
 public:
  VersionProbe(const Subgraph& subgraph, const Operator& op) : subgraph_(subgraph), op_(op) {}

  bool holds(std::string_view condition) const {
    if (condition[0] == '+' || condition[0] == '-') return (option(condition.substr(1)) != 0) == (condition[0] == '+');
    if (condition[2] != '=' && condition[2] != '>') return holdsByName(condition);
    const Tensor* tensor = at(condition[0] == 'i' ? op_.inputs : op_.outputs, condition[1] - '0');
    if (!tensor) return false;
    if (condition[2] == '>') return std::ssize(tensor->shape) > condition[3] - '0';
    return std::ranges::count(split(condition.substr(3), '|'), typeName(tensor->type)) > 0;
  }

 private:
  const Tensor* at(const std::vector<TensorId>& tensors, size_t index) const {
    return index < tensors.size() ? subgraph_.tensors.find(tensors[index]) : nullptr;
  }

  int64_t option(std::string_view field) const {
    return op_.options && op_.options.type()->find(field) ? op_.options.integer(field) : 0;
  }

  bool holdsByName(std::string_view name) const {
    const Tensor* first = at(op_.inputs, 0);
    const Tensor* second = at(op_.inputs, 1);
    const Tensor* output = at(op_.outputs, 0);
    if (!first || !output) return false;
    if (name == "two") return op_.inputs.size() == 2;
    if (name == "plain") return !first->quantization.isAffine();
    if (name == "rank3") return first->shape.size() == 3;
    if (name == "channels0") return first->quantization.isPerChannel();
    if (name == "channelsOut") return output->quantization.isPerChannel();
    if (name == "dilated") return option("dilation_w_factor") > 1 || option("dilation_h_factor") > 1;
    if (!second) return false;
    if (name == "channels1") return second->quantization.isPerChannel();
    if (name == "sparse") return static_cast<bool>(second->sparsity);
    if (name == "broadcast5")
      return first->shape != second->shape && std::max(first->shape.size(), second->shape.size()) > 4;
    if (name == "grouped")
      return first->shape.size() == 4 && second->shape.size() == 4 && first->shape[3] != second->shape[3];
    return name == "amplifies" && output->quantization.scale() > 0 &&
           first->quantization.scale() * second->quantization.scale() >= output->quantization.scale();
  }

  const Subgraph& subgraph_;
  const Operator& op_;
};

std::string_view versionsOf(std::string_view type) {
  static const auto byType = [] {
    std::map<std::string_view, std::string_view> table;
    for (const VersionRule& rule : versionRules)
      for (const std::string_view name : split(rule.types, ' ')) table[name] = rule.versions;
    return table;
  }();
  const auto found = byType.find(type);
  return found == byType.end() ? std::string_view() : found->second;
}

bool mayNeedAnotherVersion(const Subgraph& now, const Subgraph& former, OperatorId id) {
  const Operator& op = now.operators[id];
  const auto changed = [&](TensorId tensor) { return now.tensors.find(tensor) != former.tensors.find(tensor); };
  return &op != former.operators.find(id) || std::ranges::any_of(op.inputs, changed) ||
         std::ranges::any_of(op.outputs, changed);
}

}  // namespace

int neededVersion(const Subgraph& subgraph, const Operator& op) {
  const VersionProbe probe(subgraph, op);
  int needed = 1;
  for (const std::string_view entry : split(versionsOf(op.type()), ',')) {
    const std::vector<std::string_view> words = split(entry, ' ');
    if (std::all_of(words.begin() + 1, words.end(), [&](std::string_view word) { return probe.holds(word); }))
      needed = std::max(needed, static_cast<int>(parseInteger(words[0])));
  }
  return needed;
}

int highestVersion(std::string_view operatorType) {
  const std::vector<std::string_view> entries = split(versionsOf(operatorType), ',');
  return entries.empty() ? 1 : static_cast<int>(parseInteger(split(entries.back(), ' ')[0]));
}

void raiseVersions(Editing& editing) {
  static const Subgraph none;
  Model& model = editing.model;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph* found = editing.before.subgraphs.find(id);
    if (found == &model.subgraphs[id]) continue;
    const Subgraph& former = found ? *found : none;
    Subgraph& now = model.subgraphs.edit(id);
    for (const OperatorId opId : now.order) {
      if (!mayNeedAnotherVersion(now, former, opId)) continue;
      const Operator& op = now.operators[opId];
      const int needed = neededVersion(now, op);
      if (needed <= op.code->version) continue;
      const Operator* was = former.operators.find(opId);
      const bool existed = was && was->type() == op.type();
      if (existed && needed <= neededVersion(former, *was)) continue;
      OperatorCodePtr code = makeOperatorCode(op.type(), needed);
      now.operators.edit(opId).code = std::move(code);
      if (existed) editing.note(OperatorRef{id, opId}, fmt::format("its version is now {}", needed));
    }
  }
}

}  // namespace flatlens

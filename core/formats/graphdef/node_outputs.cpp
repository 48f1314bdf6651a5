#include "core/formats/graphdef/node_outputs.h"

#include <unordered_map>

#include "core/base/text.h"
#include "core/formats/graphdef/values.h"

namespace flatlens::tf {
namespace {

struct OutputsOfTypes {
  std::string_view nodeTypes;
  /// Each is NAME:TYPE, with #ATTRIBUTE where an attribute counts them. TYPE is a DataType, an attribute that holds
  /// one or a list of them, or ATTRIBUTE=DEFAULT.
  std::string_view outputs;
};

/// Types with one output that has the type in `T` or `dtype` need no entry.
constexpr OutputsOfTypes commonOutputs[] = {
    {"NoOp _Retval Assert Abort PrintV2 ControlTrigger AssignVariableOp AssignAddVariableOp AssignSubVariableOp "
     "DestroyResourceOp DisableCopyOnRead Save SaveV2 SaveSlices MergeV2Checkpoints InitializeTable InitializeTableV2 "
     "InitializeTableFromTextFile InitializeTableFromTextFileV2 LookupTableImportV2 LookupTableInsertV2 QueueCloseV2 "
     "QueueEnqueueV2 QueueEnqueueManyV2 TensorArrayCloseV3 StackCloseV2 WriteFile ResourceScatterAdd "
     "ResourceScatterUpdate ResourceApplyAdam ResourceApplyMomentum ResourceApplyGradientDescent MakeIterator",
     ""},
    {"All Any Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr LogicalNot LoopCond IsFinite "
     "IsInf IsNan InTopK InTopKV2 IsVariableInitialized VarIsInitializedOp RegexFullMatch StaticRegexFullMatch ToBool",
     ":DT_BOOL"},
    {"AudioSpectrogram Mfcc CropAndResize ResizeArea ResizeBicubic ResizeBilinear FakeQuantWithMinMaxArgs "
     "FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel TensorArrayScatterV3 TensorArraySplitV3 "
     "TensorArrayWriteV3",
     ":DT_FLOAT"},
    {"Rank Bucketize NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 StringLength TensorArraySizeV3 "
     "TensorListLength QueueSizeV2",
     ":DT_INT32"},
    {"Where StringToHashBucket StringToHashBucketFast LookupTableSizeV2", ":DT_INT64"},
    {"DecodeJpeg DecodeAndCropJpeg DecodeBmp DecodeGif", ":DT_UINT8"},
    {"AsString ReadFile ReduceJoin RegexReplace StaticRegexReplace ShardedFilename StringFormat StringJoin StringLower "
     "StringStrip Substr EncodeJpeg EncodePng EncodeWav ScalarSummary HistogramSummary ImageSummary MergeSummary",
     ":DT_STRING"},
    {"VarHandleOp HashTableV2 MutableHashTableV2 FIFOQueueV2 RandomShuffleQueueV2 StackV2 IteratorV2", ":DT_RESOURCE"},
    {"EmptyTensorList TensorListFromTensor TensorListPushBack TensorListReserve TensorListResize TensorListScatterV2 "
     "TensorListSetItem OptionalFromValue OptionalNone",
     ":DT_VARIANT"},
    {"TensorListGather TensorListGetItem TensorListStack", ":element_dtype"},
    {"Shape Size VariableShape", ":out_type=DT_INT32"},
    {"DecodeRaw ParseTensor StringToNumber", ":out_type"},
    {"ArgMax ArgMin", ":output_type=DT_INT64"},
    {"Multinomial", ":output_dtype=DT_INT64"},
    {"RandomUniformInt Angle BatchMatMulV3 Complex ComplexAbs Real Imag LookupTableFindV2", ":Tout"},
    {"Gather GatherV2 GatherNd", ":Tparams"},
    {"Range", ":Tidx=DT_INT32"},
    {"Cast", ":DstT"},
    {"Bitcast", ":type"},
    {"Dequantize", ":dtype=DT_FLOAT"},
    {"FFT FFT2D IFFT IFFT2D RFFT RFFT2D", ":Tcomplex=DT_COMPLEX64"},
    {"IRFFT IRFFT2D", ":Treal=DT_FLOAT"},
    {"If StatelessIf Case StatelessCase PartitionedCall StatefulPartitionedCall PyFunc PyFuncStateless EagerPyFunc",
     "output:Tout"},
    {"While StatelessWhile For IdentityN", "output:T"},
    {"Switch RefSwitch", "output_false:T output_true:T"},
    {"Merge RefMerge", "output:T value_index:DT_INT32"},
    {"Split SplitV", "output:T#num_split"},
    {"Unpack", "output:T#num"},
    {"ShapeN", "output:out_type=DT_INT32#N"},
    {"ConcatOffset", "offset:shape_type=DT_INT32#N"},
    {"DynamicPartition", "outputs:T#num_partitions"},
    {"FusedBatchNorm", "y:T batch_mean:T batch_variance:T reserve_space_1:T reserve_space_2:T"},
    {"FusedBatchNormV2", "y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U"},
    {"FusedBatchNormV3", "y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U reserve_space_3:U"},
    {"TopK TopKV2", "values:T indices:index_type=DT_INT32"},
    {"Unique UniqueV2", "y:T idx:out_idx=DT_INT32"},
    {"UniqueWithCounts", "y:T idx:out_idx=DT_INT32 count:out_idx=DT_INT32"},
    {"ListDiff", "out:T idx:out_idx=DT_INT32"},
    {"BroadcastGradientArgs", "r0:T=DT_INT32 r1:T=DT_INT32"},
    {"MaxPoolWithArgmax", "output:T argmax:Targmax=DT_INT64"},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", "loss:T backprop:T"},
    {"NonMaxSuppressionV4", "selected_indices:DT_INT32 valid_outputs:DT_INT32"},
    {"NonMaxSuppressionV5", "selected_indices:DT_INT32 selected_scores:T=DT_FLOAT valid_outputs:DT_INT32"},
    {"CombinedNonMaxSuppression",
     "nmsed_boxes:DT_FLOAT nmsed_scores:DT_FLOAT nmsed_classes:DT_FLOAT valid_detections:DT_INT32"},
    {"BlockLSTM BlockLSTMV2 LSTMBlockCell", "i:T cs:T f:T o:T ci:T co:T h:T"},
    {"GRUBlockCell", "r:T u:T c:T h:T"},
    {"QuantizeV2", "output:T output_min:DT_FLOAT output_max:DT_FLOAT"},
    {"StringSplit StringSplitV2", "indices:DT_INT64 values:DT_STRING shape:DT_INT64"},
    {"DecodeWav", "audio:DT_FLOAT sample_rate:DT_INT32"},
    {"TensorArrayV3", "handle:DT_RESOURCE flow:DT_FLOAT"},
    {"TensorArrayConcatV3", "value:dtype lengths:DT_INT64"},
    {"TensorListPopBack", "output_handle:DT_VARIANT tensor:element_dtype"},
    {"RestoreV2", "tensors:dtypes"},
    {"IteratorGetNext OptionalGetValue", "components:output_types"},
    {"QueueDequeueV2 QueueDequeueManyV2 QueueDequeueUpToV2", "components:component_types"},
};

struct OutputRule {
  std::string_view name;
  DataType type = DT_INVALID;  ///< when the node lacks `typeAttribute`
  std::string_view typeAttribute;
  std::string_view countAttribute;
};

using OutputRules = std::vector<OutputRule>;

OutputRule parseOutputRule(std::string_view text) {
  const auto cutAfter = [&](char mark) {
    const size_t at = text.find(mark);
    const std::string_view tail = at == std::string_view::npos ? std::string_view() : text.substr(at + 1);
    text = text.substr(0, at);
    return tail;
  };
  OutputRule rule{.countAttribute = cutAfter('#')};
  const std::string_view fallback = cutAfter('=');
  rule.typeAttribute = cutAfter(':');
  rule.name = text;
  std::ignore = DataType_Parse(std::string(fallback.empty() ? rule.typeAttribute : fallback), &rule.type);
  return rule;
}

const OutputRules* commonRules(std::string_view nodeType) {
  static const auto table = [] {
    std::unordered_map<std::string_view, OutputRules> rules;
    for (const OutputsOfTypes& entry : commonOutputs) {
      OutputRules outputs;
      for (const std::string_view text : split(entry.outputs, ' ')) outputs.push_back(parseOutputRule(text));
      for (const std::string_view type : split(entry.nodeTypes, ' ')) rules[type] = outputs;
    }
    return rules;
  }();
  const auto found = table.find(nodeType);
  return found == table.end() ? nullptr : &found->second;
}

OutputGroup groupBy(const OutputRule& rule, const Node& node) {
  OutputGroup group{.name = std::string(rule.name)};
  const AttrValue& type = attribute(node.attr(), rule.typeAttribute);
  for (const int item : type.list().type()) group.types.push_back(elementTypeFor(static_cast<DataType>(item)));
  if (type.has_list())
    group.count = std::ssize(group.types);
  else
    group.types = {elementTypeFor(type.has_type() ? type.type() : rule.type)};
  if (!rule.countAttribute.empty() && !type.has_list())
    group.count = std::clamp<int64_t>(attribute(node.attr(), rule.countAttribute).i(), 0, INT32_MAX);
  return group;
}

}  // namespace

NodeOutputs::NodeOutputs(const MetaGraph& graph) {
  for (const Interface& type : graph.meta_info_def().stripped_op_list().op()) defined_[type.name()] = &type;
  for (const Function& function : graph.graph_def().library().function())
    defined_[function.signature().name()] = &function.signature();
}

std::vector<OutputGroup> NodeOutputs::of(const Node& node) const {
  std::vector<OutputGroup> groups;
  if (const OutputRules* rules = commonRules(node.op())) {
    for (const OutputRule& rule : *rules) groups.push_back(groupBy(rule, node));
  } else if (const auto found = defined_.find(node.op()); found != defined_.end()) {
    for (const Interface::Arg& output : found->second->output_arg()) {
      const std::string& typeAttribute = output.type_attr().empty() ? output.type_list_attr() : output.type_attr();
      groups.push_back(groupBy({output.name(), output.type(), typeAttribute, output.number_attr()}, node));
    }
  } else {
    groups.push_back(groupBy({.typeAttribute = attribute(node.attr(), "dtype").has_type() ? "dtype" : "T"}, node));
  }
  return groups;
}

}  // namespace flatlens::tf

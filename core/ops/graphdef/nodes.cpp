// The common types of TensorFlow's nodes, described only as far as drawing and comparing them needs.

#include "core/base/text.h"
#include "core/ops/catalog.h"

namespace flatlens {
namespace {

void enterNodes(Catalog& ops) {
  using enum Category;
  const auto node = [&](Category category, std::initializer_list<Role> inputs, std::string_view type) {
    Entry entry = ops.add(type, category, inputs, "", "A node of a TensorFlow graph.").outputs({many("output")});
    return category == State || category == Control ? entry.hasEffects() : entry;
  };
  const auto nodes = [&](Category category, std::initializer_list<Role> inputs, std::string_view types) {
    for (const std::string_view type : split(types, ' ')) node(category, inputs, type);
  };
  nodes(Layer, {"input", "filter"}, "Conv2D Conv3D");
  node(Layer, {"input", "filter"}, "DepthwiseConv2dNative").sameAs("DEPTHWISE_CONV_2D");
  node(Layer, {"input_sizes", "filter", "input"}, "Conv2DBackpropInput").sameAs("TRANSPOSE_CONV");
  node(Layer, {"a", "b"}, "MatMul").sameAs("FULLY_CONNECTED");
  nodes(Layer, {"a", "b"}, "BatchMatMul Einsum");
  node(Layer, {"a", "b"}, "BatchMatMulV2").sameAs("BATCH_MATMUL");
  node(Layer, {"a", "b"}, "BatchMatMulV3").sameAs("BATCH_MATMUL");
  nodes(Recurrent, {many("input")}, "BlockLSTM BlockLSTMV2 LSTMBlockCell GRUBlockCell CudnnRNN");
  node(Activation, {"input"}, "Relu").standsAs(Standing::Activation);
  node(Activation, {"input"}, "Relu6").standsAs(Standing::Activation);
  nodes(Activation, {"input"}, "LeakyRelu Elu Selu Tanh Softmax LogSoftmax Softplus Softsign");
  node(Activation, {"input"}, "Sigmoid").sameAs("LOGISTIC");
  node(Normalization, {"x", "scale", "offset", "mean", "variance"}, "FusedBatchNorm").standsAs(Standing::Bias);
  node(Normalization, {"x", "scale", "offset", "mean", "variance"}, "FusedBatchNormV2").standsAs(Standing::Bias);
  node(Normalization, {"x", "scale", "offset", "mean", "variance"}, "FusedBatchNormV3").standsAs(Standing::Bias);
  nodes(Normalization, {"x", "mean", "variance", "beta", "gamma"}, "BatchNormWithGlobalNormalization");
  node(Normalization, {"input"}, "LRN").sameAs("LOCAL_RESPONSE_NORMALIZATION");
  node(Pool, {"input"}, "AvgPool").sameAs("AVERAGE_POOL_2D");
  node(Pool, {"input"}, "MaxPool").sameAs("MAX_POOL_2D");
  nodes(Pool, {"input"}, "AvgPool3D MaxPool3D MaxPoolWithArgmax");
  node(Math, {"value", "bias"}, "BiasAdd").standsAs(Standing::Bias);
  nodes(Math, {"x", "y"},
        "Add Sub Mul Div FloorDiv FloorMod Pow Maximum Minimum SquaredDifference Atan2 Equal NotEqual Less LessEqual "
        "Greater GreaterEqual LogicalAnd LogicalOr");
  node(Math, {"x", "y"}, "AddV2").sameAs("ADD");
  node(Math, {"x", "y"}, "RealDiv").sameAs("DIV");
  nodes(Math, {"x"}, "Abs Neg Sign Ceil Floor Round Sin Cos Exp Log Log1p Sqrt Rsqrt Square Reciprocal Erf LogicalNot");
  nodes(Math, {"condition", "x", "y"}, "Select SelectV2");
  nodes(Math, {many("input")}, "AddN ClipByValue AudioSpectrogram Mfcc DecodeWav");
  nodes(Reduce, {"input", "axes"}, "Mean Sum All Any ArgMax ArgMin Cumsum");
  node(Reduce, {"input", "axes"}, "Prod").sameAs("REDUCE_PROD");
  node(Reduce, {"input", "axes"}, "Max").sameAs("REDUCE_MAX");
  node(Reduce, {"input", "axes"}, "Min").sameAs("REDUCE_MIN");
  nodes(Reduce, {"input", "k"}, "TopKV2");
  node(Shape, {"input"}, "Const").standsAs(Standing::Source);
  node(Shape, {"input"}, "Identity").standsAs(Standing::Conversion).has(Trait::Forwards);
  nodes(Shape, {"input"},
        "StopGradient Snapshot Squeeze Shape Size Rank ZerosLike OnesLike Unpack DepthToSpace SpaceToDepth");
  nodes(Shape, {many("input")}, "IdentityN Pack ShapeN SpaceToBatchND BatchToSpaceND OneHot");
  node(Shape, {many("input")}, "Concat").sameAs("CONCATENATION");
  node(Shape, {many("input")}, "ConcatV2").sameAs("CONCATENATION");
  nodes(Shape, {"input", "shape"}, "Reshape BroadcastTo");
  nodes(Shape, {"input", "axis"}, "ExpandDims ReverseV2");
  nodes(Shape, {"input", "perm"}, "Transpose");
  nodes(Shape, {"input", "multiples"}, "Tile");
  nodes(Shape, {"input", "paddings", "value"}, "Pad PadV2 MirrorPad");
  nodes(Shape, {"input", "size"}, "ResizeBilinear ResizeNearestNeighbor ResizeBicubic");
  nodes(Shape, {"axis", "input"}, "Split");
  nodes(Shape, {"input", "sizes", "axis"}, "SplitV");
  nodes(Shape, {"input", "begin", "size"}, "Slice");
  nodes(Shape, {"input", "begin", "end", "strides"}, "StridedSlice");
  nodes(Shape, {"shape", "value"}, "Fill");
  nodes(Shape, {"start", "limit", "delta"}, "Range");
  nodes(Lookup, {"params", "indices", "axis"}, "Gather GatherNd ResourceGather");
  node(Lookup, {"params", "indices", "axis"}, "GatherV2").sameAs("GATHER");
  nodes(Lookup, {many("input")}, "ScatterNd Where Unique NonMaxSuppressionV2 NonMaxSuppressionV3 LookupTableFindV2");
  nodes(Quantization, {"input", "min", "max"}, "Cast Bitcast QuantizeV2");
  node(Quantization, {"input", "min", "max"}, "FakeQuantWithMinMaxArgs").standsAs(Standing::Conversion);
  node(Quantization, {"input", "min", "max"}, "FakeQuantWithMinMaxVars").standsAs(Standing::Conversion);
  node(Quantization, {"input", "min", "max"}, "FakeQuantWithMinMaxVarsPerChannel").standsAs(Standing::Conversion);
  node(Quantization, {"input", "min", "max"}, "Dequantize").standsAs(Standing::Conversion);
  nodes(Control, {"data", "predicate"}, "Switch");
  nodes(Control, {"condition", many("input")}, "If");
  node(Control, {"condition", many("input")}, "StatelessIf").sameAs("IF");
  nodes(Control, {many("input")},
        "Merge Enter Exit NextIteration LoopCond While Case StatelessCase PartitionedCall StatefulPartitionedCall NoOp "
        "Assert _Retval");
  node(Control, {many("input")}, "StatelessWhile").sameAs("WHILE");
  node(State, {many("input")}, "Placeholder").standsAs(Standing::Source);
  nodes(State, {many("input")},
        "PlaceholderWithDefault _Arg Variable VariableV2 VarHandleOp ReadVariableOp AssignVariableOp Assign SaveV2 "
        "RestoreV2 RandomUniform RandomStandardNormal TruncatedNormal TensorArrayV3 TensorArrayReadV3 "
        "TensorArrayWriteV3 TensorArrayScatterV3 TensorArrayGatherV3 TensorArraySizeV3 TensorListReserve "
        "TensorListFromTensor TensorListGetItem TensorListSetItem TensorListStack");
}

const Family graphNodes(enterNodes, OpDialect::Foreign);

}  // namespace

}  // namespace flatlens

// The common types of TensorFlow's nodes, described only as far as drawing them needs.

#include "core/base/text.h"
#include "core/ops/families.h"

namespace flatlens {

std::vector<OpSpec> graphNodeOps() {
  std::vector<OpSpec> specs;
  const auto add = [&](Category category, std::string_view inputs, std::string_view types) {
    for (const std::string_view type : split(types, ' '))
      specs.push_back({type, category, inputs, "output*", "", nullptr, "A node of a TensorFlow graph.",
                       category == Category::State || category == Category::Control});
  };
  using enum Category;
  add(Layer, "input filter", "Conv2D Conv3D DepthwiseConv2dNative");
  add(Layer, "input_sizes filter input", "Conv2DBackpropInput");
  add(Layer, "a b", "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum");
  add(Recurrent, "input*", "BlockLSTM BlockLSTMV2 LSTMBlockCell GRUBlockCell CudnnRNN");
  add(Activation, "input", "Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Softmax LogSoftmax Softplus Softsign");
  add(Normalization, "x scale offset mean variance", "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3");
  add(Normalization, "x mean variance beta gamma", "BatchNormWithGlobalNormalization");
  add(Normalization, "input", "LRN");
  add(Pool, "input", "AvgPool MaxPool AvgPool3D MaxPool3D MaxPoolWithArgmax");
  add(Math, "value bias", "BiasAdd");
  add(Math, "x y",
      "Add AddV2 Sub Mul Div RealDiv FloorDiv FloorMod Pow Maximum Minimum SquaredDifference Atan2 Equal NotEqual Less "
      "LessEqual Greater GreaterEqual LogicalAnd LogicalOr");
  add(Math, "x", "Abs Neg Sign Ceil Floor Round Sin Cos Exp Log Log1p Sqrt Rsqrt Square Reciprocal Erf LogicalNot");
  add(Math, "condition x y", "Select SelectV2");
  add(Math, "input*", "AddN ClipByValue AudioSpectrogram Mfcc DecodeWav");
  add(Reduce, "input axes", "Mean Sum Prod Max Min All Any ArgMax ArgMin Cumsum");
  add(Reduce, "input k", "TopKV2");
  add(Shape, "input",
      "Const Identity StopGradient Snapshot Squeeze Shape Size Rank ZerosLike OnesLike Unpack DepthToSpace "
      "SpaceToDepth");
  add(Shape, "input*", "IdentityN Concat ConcatV2 Pack ShapeN SpaceToBatchND BatchToSpaceND OneHot");
  add(Shape, "input shape", "Reshape BroadcastTo");
  add(Shape, "input axis", "ExpandDims ReverseV2");
  add(Shape, "input perm", "Transpose");
  add(Shape, "input multiples", "Tile");
  add(Shape, "input paddings value", "Pad PadV2 MirrorPad");
  add(Shape, "input size", "ResizeBilinear ResizeNearestNeighbor ResizeBicubic");
  add(Shape, "axis input", "Split");
  add(Shape, "input sizes axis", "SplitV");
  add(Shape, "input begin size", "Slice");
  add(Shape, "input begin end strides", "StridedSlice");
  add(Shape, "shape value", "Fill");
  add(Shape, "start limit delta", "Range");
  add(Lookup, "params indices axis", "Gather GatherV2 GatherNd ResourceGather");
  add(Lookup, "input*", "ScatterNd Where Unique NonMaxSuppressionV2 NonMaxSuppressionV3 LookupTableFindV2");
  add(Quantization, "input min max",
      "Cast Bitcast FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel QuantizeV2 "
      "Dequantize");
  add(Control, "data predicate", "Switch");
  add(Control, "condition input*", "If StatelessIf");
  add(Control, "input*",
      "Merge Enter Exit NextIteration LoopCond While StatelessWhile Case StatelessCase PartitionedCall "
      "StatefulPartitionedCall NoOp Assert _Retval");
  add(State, "input*",
      "Placeholder PlaceholderWithDefault _Arg Variable VariableV2 VarHandleOp ReadVariableOp AssignVariableOp Assign "
      "SaveV2 RestoreV2 RandomUniform RandomStandardNormal TruncatedNormal TensorArrayV3 TensorArrayReadV3 "
      "TensorArrayWriteV3 TensorArrayScatterV3 TensorArrayGatherV3 TensorArraySizeV3 TensorListReserve "
      "TensorListFromTensor TensorListGetItem TensorListSetItem TensorListStack");
  return specs;
}

}  // namespace flatlens

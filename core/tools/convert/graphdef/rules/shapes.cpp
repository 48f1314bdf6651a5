// Nodes that pass on, rearrange, select or make tensors.

#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

Values passFirst(const Node& n, std::string_view /*builtin*/) { return {n.listInput(0)}; }

Values passAll(const Node& n, std::string_view /*builtin*/) {
  Values values;
  for (size_t i = 0; i < n.inputCount(); ++i) values.push_back(n.listInput(i));
  return values;
}

Values nothing(const Node& /*n*/, std::string_view /*builtin*/) { return {}; }

/// The first input as it is, and the others as INT32.
Values dataAndIndices(const Node& n) {
  Values operands{n.input(0)};
  for (size_t i = 1; i < n.inputCount(); ++i) operands.push_back(n.draft.indices(n.input(i)));
  return operands;
}

Values indexed(const Node& n, std::string_view builtin) { return {n.draft.emit(builtin, dataAndIndices(n))}; }

Values unchangedOperands(const Node& n, std::string_view builtin) { return {n.draft.emit(builtin, n.inputs())}; }

Values reshaping(const Node& n, std::string_view /*builtin*/) { return {n.draft.reshape(n.input(0), n.input(1))}; }

Values squeezing(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.input(0)},
                       Record("SqueezeOptions").setIntegers("squeeze_dims", n.integers("squeeze_dims")))};
}

Values concatenation(const Node& n, std::string_view /*builtin*/) {
  const size_t axisInput = n.type() == "Concat" ? 0 : n.inputCount() - 1;
  const int64_t axis = n.constantInteger(axisInput, "axis");
  Values parts = n.inputs();
  parts.erase(parts.begin() + axisInput);
  return {n.draft.concatenate(parts, axis)};
}

Values packing(const Node& n, std::string_view builtin) {
  return {n.draft.emit(
      builtin, n.inputs(),
      Record("PackOptions").setInteger("values_count", n.inputCount()).setInteger("axis", n.integer("axis")))};
}

Values unpacking(const Node& n, std::string_view builtin) {
  return n.draft.emitSeveral(
      builtin, {n.input(0)},
      Record("UnpackOptions").setInteger("num", n.outputCount()).setInteger("axis", n.integer("axis")),
      std::vector(n.outputCount(), n.input(0)->element()));
}

Values splitting(const Node& n, std::string_view builtin) {
  const bool even = builtin == "SPLIT";
  return n.draft.emitSeveral(builtin, even ? n.inputs() : dataAndIndices(n),
                             Record(even ? "SplitOptions" : "SplitVOptions").setInteger("num_splits", n.outputCount()),
                             std::vector(n.outputCount(), n.input(even ? 1 : 0)->element()));
}

Values stridedSlice(const Node& n, std::string_view builtin) {
  Record options("StridedSliceOptions");
  for (const char* mask : {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"})
    options.setInteger(mask, n.integer(mask));
  return {n.draft.emit(builtin, dataAndIndices(n), options)};
}

Values padWithValue(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.input(0), n.draft.indices(n.input(1)), n.input(2)})};
}

Values mirrorPad(const Node& n, std::string_view builtin) {
  const EnumValue* mode = enumType("MirrorPadMode").find(n.text("mode"));
  require(mode != nullptr, "its mode must be REFLECT or SYMMETRIC");
  return {n.draft.emit(builtin, dataAndIndices(n), Record("MirrorPadOptions").setInteger("mode", mode->value))};
}

Values reverseSequence(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, dataAndIndices(n),
                       Record("ReverseSequenceOptions")
                           .setInteger("seq_dim", n.integer("seq_dim"))
                           .setInteger("batch_dim", n.integer("batch_dim")))};
}

Values filling(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.draft.indices(n.input(0)), n.input(1)}, {}, n.input(1)->element())};
}

Values filledLike(const Node& n, std::string_view builtin) {
  Value* x = n.input(0);
  Value* filler = n.draft.scalar(n.type() == "OnesLike" ? 1 : 0, x->element());
  return {n.draft.emit(builtin, {n.draft.shapeOf(x), filler}, {}, x->element())};
}

Values shapesOf(const Node& n, std::string_view /*builtin*/) {
  Values shapes;
  for (Value* input : n.inputs()) shapes.push_back(n.draft.shapeOf(input, n.outputType()));
  return shapes;
}

Values sizeOf(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.draft.shapeOf(n.input(0), n.outputType()), n.draft.integers({0})})};
}

Values rankOf(const Node& n, std::string_view builtin) {
  if (const PartialShape shape = n.input(0)->form.shape()) return {n.draft.scalar(shape->size())};
  return {Draft::assume(n.draft.emit(builtin, {n.input(0)}, {}, ElementType::Int32), {})};
}

Values gathering(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.input(0), n.input(1)},
                       Record("GatherOptions")
                           .setInteger("axis", n.type() == "Gather" ? 0 : n.constantInteger(2, "axis"))
                           .setInteger("batch_dims", n.integer("batch_dims")))};
}

Values scattering(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.draft.indices(n.input(0)), n.input(1), n.draft.indices(n.input(2))}, {},
                       n.input(1)->element())};
}

Values oneHot(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.draft.indices(n.input(0)), n.input(1), n.input(2), n.input(3)},
                       Record("OneHotOptions").setInteger("axis", n.integer("axis", -1)), n.input(2)->element())};
}

Values whereTrue(const Node& n, std::string_view builtin) {
  const PartialShape shape = n.input(0)->form.shape();
  return {Draft::assume(n.draft.emit(builtin, {n.input(0)}, {}, ElementType::Int64),
                        {-1, shape ? static_cast<int32_t>(shape->size()) : -1})};
}

}  // namespace

std::vector<NodeRule> shapeNodeRules() {
  return {
      {"Identity StopGradient PreventGradient Snapshot CheckNumerics EnsureShape PlaceholderWithDefault", passFirst},
      {"IdentityN", passAll},
      {"NoOp", nothing},
      {"Reshape", reshaping},
      {"Squeeze", squeezing, "SQUEEZE"},
      {"ExpandDims", indexed, "EXPAND_DIMS"},
      {"Transpose", indexed, "TRANSPOSE"},
      {"Tile", indexed, "TILE"},
      {"BroadcastTo", indexed, "BROADCAST_TO"},
      {"ReverseV2", indexed, "REVERSE_V2"},
      {"Slice", indexed, "SLICE"},
      {"Pad", indexed, "PAD"},
      {"SpaceToBatchND", indexed, "SPACE_TO_BATCH_ND"},
      {"BatchToSpaceND", indexed, "BATCH_TO_SPACE_ND"},
      {"PadV2", padWithValue, "PADV2"},
      {"MirrorPad", mirrorPad, "MIRROR_PAD"},
      {"ReverseSequence", reverseSequence, "REVERSE_SEQUENCE"},
      {"Concat ConcatV2", concatenation},
      {"Pack", packing, "PACK"},
      {"Unpack", unpacking, "UNPACK"},
      {"Split", splitting, "SPLIT"},
      {"SplitV", splitting, "SPLIT_V"},
      {"StridedSlice", stridedSlice, "STRIDED_SLICE"},
      {"Fill", filling, "FILL"},
      {"ZerosLike OnesLike", filledLike, "FILL"},
      {"Range", unchangedOperands, "RANGE"},
      {"Shape ShapeN", shapesOf},
      {"Size", sizeOf, "REDUCE_PROD"},
      {"Rank", rankOf, "RANK"},
      {"Gather GatherV2", gathering, "GATHER"},
      {"GatherNd", unchangedOperands, "GATHER_ND"},
      {"ScatterNd", scattering, "SCATTER_ND"},
      {"OneHot", oneHot, "ONE_HOT"},
      {"Where", whereTrue, "WHERE"},
  };
}

}  // namespace flatlens::lowering

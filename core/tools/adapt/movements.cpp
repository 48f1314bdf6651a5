// Operators that move elements, written with the commonest of their kind.

#include "core/model/declared_size.h"
#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/targets/litert/kernels.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// Writes one operator, whose shapes are fixed, with slices, reshapes and joins.
class Movement {
 public:
  Movement(GraphWriter& writer, const Operator& op)
      : writer_(writer),
        op_(op),
        data_(op.inputs.at(opSpec(op).dataInput)),
        shape_(writer[data_].shape),
        result_(writer[op.outputs.at(0)].shape) {}

  bool reshape() { return static_cast<bool>(writer_.reshaped(data_, result_, op_.outputs[0])); }
  bool reshapeByList() { return list(1) != result_ && !result_.empty() && reshape(); }

  bool pack() {
    const int axis = axisOf(op_.options.integer("axis"), result_.size());
    Shape part = result_;
    part[axis] = 1;
    std::vector<TensorId> parts;
    parts.reserve(op_.inputs.size());
    for (const TensorId input : op_.inputs) parts.push_back(writer_.reshaped(input, part));
    return static_cast<bool>(writer_.joined(parts, axis, op_.outputs[0]));
  }

  bool joinInSteps() {
    const auto isAlike = [&](TensorId input) {
      const Quantization &own = writer_[input].quantization, &joined = writer_[op_.outputs[0]].quantization;
      return own.scales == joined.scales && own.zeroPoints == joined.zeroPoints;
    };
    return (op_.inputs.size() > 5 || op_.inputs.size() == 1) && op_.options.integer("fused_activation_function") == 0 &&
           std::ranges::all_of(op_.inputs, isAlike) &&
           writer_.joined(op_.inputs, axisOf(op_.options.integer("axis"), result_.size()), op_.outputs[0]);
  }

  bool unpack() {
    const int axis = axisOf(op_.options.integer("axis"), shape_.size());
    for (int32_t i = 0; const TensorId output : op_.outputs)
      writer_.reshaped(writer_.sliced(data_, axis, i++, 1), result_, output);
    return true;
  }

  bool split() {
    const std::vector<int32_t> axes = list(opSpec(op_).inputs.find("axis"));
    if (axes.size() != 1) return false;
    const int axis = axisOf(axes[0], shape_.size());
    for (int32_t first = 0; const TensorId output : op_.outputs) {
      writer_.sliced(data_, axis, first, writer_[output].shape.at(axis), output);
      first += writer_[output].shape[axis];
    }
    return true;
  }

  bool stridedSlice() {
    const std::vector<int32_t> begins = list(1), ends = list(2), strides = list(3);
    if (begins.empty() || ends.size() != begins.size() || strides != Shape(begins.size(), 1) ||
        op_.options.integer("ellipsis_mask") != 0 || op_.options.integer("new_axis_mask") != 0 ||
        op_.options.flag("offset"))
      return false;
    Shape first(shape_.size()), size = shape_;
    for (size_t axis = 0; axis < std::min(begins.size(), shape_.size()); ++axis) {
      const auto has = [&](const char* mask) { return (op_.options.integer(mask) >> axis & 1) != 0; };
      const auto placed = [&](int32_t index) {
        return std::clamp(index < 0 ? index + shape_[axis] : index, 0, shape_[axis]);
      };
      first[axis] = has("begin_mask") ? 0 : placed(begins[axis]);
      size[axis] = has("shrink_axis_mask") ? 1 : (has("end_mask") ? shape_[axis] : placed(ends[axis])) - first[axis];
    }
    writer_.deliver(
        writer_.reshaped(writer_.add("SLICE", {data_, writer_.integers(first), writer_.integers(size)}), result_),
        op_.outputs[0]);
    return true;
  }

  bool gatherOne() {
    const std::vector<int32_t> indices = list(1);
    if (indices.size() != 1 || op_.options.integer("batch_dims") != 0) return false;
    return static_cast<bool>(
        writer_.reshaped(writer_.sliced(data_, axisOf(op_.options.integer("axis"), shape_.size()), indices[0], 1),
                         result_, op_.outputs[0]));
  }

  /// The repeats double, so there are few operators.
  bool repeat() {
    if (!writer_.isConstant(op_.inputs[1])) return false;
    Shape shape = shape_;
    shape.insert(shape.begin(), result_.size() - shape.size(), 1);
    TensorId whole = writer_.reshaped(data_, shape);
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      for (int32_t size = shape[axis]; size < result_[axis]; size = writer_[whole].shape[axis])
        whole = writer_.joined({whole, writer_.sliced(whole, axis, 0, std::min(size, result_[axis] - size))}, axis);
    writer_.deliver(whole, op_.outputs[0]);
    return true;
  }

  bool select() {
    Shape condition = writer_[op_.inputs[0]].shape;
    condition.resize(result_.size(), 1);
    return static_cast<bool>(writer_.add(
        "SELECT_V2", {writer_.reshaped(op_.inputs[0], condition), op_.inputs[1], op_.inputs[2]}, {}, op_.outputs[0]));
  }

  bool padWithZeros() {
    return op_.inputs.size() == 3 && writer_.isConstant(op_.inputs[2]) &&
           writer_.reals(op_.inputs[2]).bytes().toVector<uint32_t>() == std::vector{0U} &&
           writer_.add("PAD", {data_, op_.inputs[1]}, {}, op_.outputs[0]);
  }

  bool reverseByAxes() {
    const std::vector<int32_t> axes = list(1);
    if (axes.size() < 2) return false;
    TensorId reversed = data_;
    for (const int32_t axis : axes)
      reversed = writer_.add("REVERSE_V2", {reversed, writer_.integers({axisOf(axis, shape_.size())})});
    writer_.deliver(reversed, op_.outputs[0]);
    return true;
  }

 private:
  static int axisOf(int64_t axis, size_t rank) {
    return static_cast<int>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
  }
  std::vector<int32_t> list(size_t input) const { return DeclaredOp(writer_.model, writer_.graph, op_).numbers(input); }

  GraphWriter& writer_;
  const Operator& op_;
  TensorId data_;
  Shape shape_, result_;
};

/// Sizes, axes and indices in 64 bits, which few kernels take.
bool narrowIndices(GraphWriter& writer, OperatorId id, const Operator& op) {
  static const std::set<std::string_view> roles{"axis",  "axes",    "begin",     "end",      "size",
                                                "sizes", "strides", "shape",     "paddings", "permutation",
                                                "perm",  "indices", "multiples", "start"};
  if (op.type().starts_with("STABLEHLO")) return false;
  Operator narrowed = op;
  for (int i = 0; i < std::ssize(op.inputs); ++i) {
    if (!roles.contains(opSpec(op).inputRole(i)) || !op.inputs[i] || writer[op.inputs[i]].type != ElementType::Int64)
      continue;
    if (!writer.isConstant(op.inputs[i])) return false;
    const std::vector<int64_t> wide = writer.value(op.inputs[i]).integers();
    if (!std::ranges::all_of(wide, [](int64_t number) { return std::in_range<int32_t>(number); })) return false;
    narrowed.inputs[i] = writer.integers({wide.begin(), wide.end()}, writer[op.inputs[i]].shape);
  }
  if (narrowed.inputs == op.inputs || !liteRtObjection({writer.model, writer.graph, narrowed}, opSpec(op)).empty())
    return false;
  narrowed.code = makeOperatorCode(op.type());
  writer.graph.operators.edit(id) = std::move(narrowed);
  writer.keep(id);
  return true;
}

}  // namespace

bool expandMovement(GraphWriter& writer, OperatorId id, const Operator& op) {
  static const std::map<std::string_view, bool (Movement::*)()> ways{{"BROADCAST_TO", &Movement::repeat},
                                                                     {"CONCATENATION", &Movement::joinInSteps},
                                                                     {"EXPAND_DIMS", &Movement::reshape},
                                                                     {"GATHER", &Movement::gatherOne},
                                                                     {"PACK", &Movement::pack},
                                                                     {"PADV2", &Movement::padWithZeros},
                                                                     {"RESHAPE", &Movement::reshapeByList},
                                                                     {"REVERSE_V2", &Movement::reverseByAxes},
                                                                     {"SELECT", &Movement::select},
                                                                     {"SPLIT", &Movement::split},
                                                                     {"SPLIT_V", &Movement::split},
                                                                     {"SQUEEZE", &Movement::reshape},
                                                                     {"STRIDED_SLICE", &Movement::stridedSlice},
                                                                     {"TILE", &Movement::repeat},
                                                                     {"UNPACK", &Movement::unpack}};
  if (narrowIndices(writer, id, op)) return true;
  const auto way = ways.find(op.type());
  if (way == ways.end() || !hasSettledShapes(writer, id)) return false;
  return (Movement(writer, op).*way->second)();
}

}  // namespace flatlens

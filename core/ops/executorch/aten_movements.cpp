// ATen's operators that make or rearrange tensors. Values are always held row-major, whatever their dim order.

#include "core/kernels/moving.h"
#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

Terms copied(Composer& c) { return {c["self"]}; }
Terms reshapedTo(Composer& c) { return {c.reshaped(c["self"], toShape(c.integers("size")))}; }
Terms permutedBy(Composer& c) {
  Integers order = c.integers("dims");
  for (int64_t& axis : order) axis = resolveAxis(axis, c.rank(c["self"]));
  return {c.permuted(c["self"], order)};
}

Terms squeezed(Composer& c) {
  Shape shape = c.shape(c["self"]);
  for (const int64_t axis : shape.empty() ? Integers() : c.integers("dim"))
    if (int32_t& size = shape[resolveAxis(axis, c.rank(c["self"]))]; size == 1) size = -1;
  std::erase(shape, -1);
  return {c.reshaped(c["self"], shape)};
}

Terms unsqueezed(Composer& c) {
  Shape shape = c.shape(c["self"]);
  shape.insert(shape.begin() + resolveAxis(c.integer("dim"), c.rank(c["self"]) + 1), 1);
  return {c.reshaped(c["self"], shape)};
}

Terms expanded(Composer& c) {
  Shape shape = toShape(c.integers("size"));
  const Shape own = c.shape(c["self"]);
  for (size_t i = 1; i <= std::min(own.size(), shape.size()); ++i)
    if (shape.end()[-i] == -1) shape.end()[-i] = own.end()[-i];
  return {c.stretched(c["self"], shape)};
}

Terms repeated(Composer& c) {
  const Integers repeats = c.integers("repeats");
  Shape shape = c.shape(c["self"]);
  while (shape.size() < repeats.size()) shape.insert(shape.begin(), 1);
  return {c.apply("TILE", {c.reshaped(c["self"], shape), c.indices(repeats)})};
}

Terms flipped(Composer& c) {
  Term x = c["self"];
  for (const int64_t given : c.integers("dims")) {
    const int axis = resolveAxis(given, c.rank(x));
    x = c.narrowed(x, axis, c.shape(x)[axis] - 1, c.shape(x)[axis], -1);
  }
  return {x};
}

/// The part of `self` that the arguments dim, start, end and step name.
StridedView sliceOf(const Composer& c) {
  const Shape shape = c.shape(c["self"]);
  const int axis = resolveAxis(c.integer("dim"), c.rank(c["self"]));
  const int64_t size = shape[axis], step = std::min(c.integer("step"), size + 1);
  require(step > 0, "its step is not positive");
  const auto inside = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size); };
  const int64_t first = inside(c.integer("start", 0)), end = inside(c.integer("end", size));
  return StridedView(shape).narrow(axis, first < end ? first : 0, first < end ? (end - first + step - 1) / step : 0,
                                   step);
}

Terms sliced(Composer& c) { return {c.viewed(c["self"], sliceOf(c))}; }

Terms withSliceReplaced(Composer& c) {
  const StridedView view = sliceOf(c);
  const Term x = c["self"], part = c.stretched(c.cast(c["src"], c.type(x)), view.shape);
  return {c.compute({c.type(x), c.shape(x)}, {x, part}, [view](const std::vector<ArrayPtr>& inputs) {
    Assembly result(inputs[0]->clone());
    if (inputs[1]->size() > 0) result.copy(view, *inputs[1], StridedView(view.shape));
    return result.finish();
  })};
}

Terms selected(Composer& c) {
  Shape shape = c.shape(c["self"]);
  const int axis = resolveAxis(c.integer("dim"), c.rank(c["self"]));
  const int64_t index = c.integer("index");
  const Term part = c.narrowed(c["self"], axis, index < 0 ? index + shape[axis] : index, 1);
  shape.erase(shape.begin() + axis);
  return {c.reshaped(part, shape)};
}

Terms splitUp(Composer& c) {
  Terms parts;
  for (int64_t first = 0; const int64_t size : c.integers("split_sizes")) {
    parts.push_back(c.narrowed(c["self"], c.axis("dim", c["self"]), first, size));
    first += size;
  }
  return parts;
}

Terms concatenated(Composer& c) {
  Terms parts;
  for (const Term part : c.list("tensors"))
    if (c.shape(part) != Shape{0}) parts.push_back(c.cast(part, c.op.declaredOutput(0).type));
  require(!parts.empty(), "it joins nothing");
  return {c.apply("CONCATENATION", parts, {{"axis", c.axis("dim", parts[0])}})};
}

/// The numbers come in pairs, from the last axis backwards.
std::vector<AxisPadding> paddingsOf(const Composer& c, const char* name) {
  const Integers numbers = c.integers(name);
  std::vector<AxisPadding> paddings(c.rank(c["self"]));
  require(numbers.size() % 2 == 0 && numbers.size() <= 2 * paddings.size(), "its padding does not fit its input");
  for (size_t i = 0; i < numbers.size() / 2; ++i) paddings.rbegin()[i] = {numbers[2 * i], numbers[2 * i + 1]};
  return paddings;
}

Terms constantPad(Composer& c) { return {c.padded(c["self"], paddingsOf(c, "pad"), c.real("value"))}; }

Terms filled(Composer& c) {
  const Shape shape = c["self"] ? c.shape(c["self"]) : toShape(c.integers("size"));
  return {c.stretched(c.operand("fill_value", c.op.declaredOutput(0).type), shape)};
}

Terms scalarTensor(Composer& c) { return {c.operand("s", c.op.declaredOutput(0).type)}; }

Terms range(Composer& c) {
  const double start = c.real("start"), step = c.real("step"), count = std::ceil((c.real("end") - start) / step);
  require(count >= 0 && count < INT32_MAX, "its step does not lead from its start to its end");
  const ArrayType type{ElementType::Float64, {static_cast<int32_t>(count)}};
  return {c.compute(type, {}, [=](const auto&) {
    Array numbers = Array::uninitialized(type);
    for (double i = 0; double& number : numbers.writable<double>()) number = start + step * i++;
    return numbers;
  })};
}

Terms overwritten(Composer& c) { return {c.stretched(c["src"], c.shape(c["self"]))}; }

void enterMovements(Catalog& ops) {
  constexpr Category shape = Category::Shape;
  const auto passing = [&](std::string_view type, std::string_view parameters, Compose compose) {
    return enter(ops, type, shape, parameters, compose).standsAs(Standing::Conversion);
  };
  passing("aten::alias_copy.out", "*self", copied);
  passing("dim_order_ops::_clone_dim_order.out", "*self non_blocking dim_order", copied);
  passing("dim_order_ops::_to_dim_order_copy.out", "*self non_blocking dim_order", copied).sameAs("CAST");
  passing(moveType, "*self", copied);
  passing(orderType, "*self dims", permutedBy).sameAs("TRANSPOSE");
  passing("aten::permute_copy.out", "*self dims", permutedBy).sameAs("TRANSPOSE");
  for (const std::string_view type : {viewType, {"aten::view_copy.out"}, {"executorch_prim::et_view.default"}})
    passing(type, "*self size", reshapedTo).sameAs("RESHAPE");
  passing("aten::squeeze_copy.dims_out", "*self dim", squeezed).sameAs("RESHAPE");
  passing("aten::unsqueeze_copy.out", "*self dim", unsqueezed).sameAs("RESHAPE");
  enter(ops, "aten::expand_copy.out", shape, "*self size implicit", expanded).sameAs("BROADCAST_TO");
  enter(ops, "aten::repeat.out", shape, "*self repeats", repeated).sameAs("TILE");
  enter(ops, "aten::flip.out", shape, "*self dims", flipped).sameAs("REVERSE_V2");
  enter(ops, "aten::slice_copy.Tensor_out", shape, "*self dim start end step", sliced).sameAs("SLICE");
  enter(ops, "aten::slice_scatter.out", shape, "*self *src dim start end step", withSliceReplaced);
  enter(ops, "aten::select_copy.int_out", shape, "*self dim index", selected).sameAs("SLICE");
  enter(ops, "aten::split_with_sizes_copy.out", shape, "*self split_sizes dim", splitUp).sameAs("SPLIT_V");
  enter(ops, "aten::cat.out", shape, "**tensors dim", concatenated).sameAs("CONCATENATION");
  enter(ops, "aten::constant_pad_nd.out", shape, "*self pad value", constantPad).sameAs("PAD");
  enter(ops, "aten::full.out", shape, "size fill_value", filled).sameAs("FILL");
  enter(ops, "aten::full_like.out", shape, "*self fill_value memory_format", filled).sameAs("FILL");
  enter(ops, "aten::scalar_tensor.out", shape, "s", scalarTensor);
  enter(ops, "aten::arange.start_out", shape, "start end step", range).sameAs("RANGE");
  enter(ops, "aten::copy.out", shape, "*self *src non_blocking", overwritten);
  enter(ops, "aten::copy_", Category::State, "*self *src non_blocking", overwritten);
}

const Family atenMovements(enterMovements, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et

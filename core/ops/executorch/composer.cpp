#include "core/ops/executorch/composer.h"

#include "core/base/limits.h"
#include "core/kernels/moving.h"

namespace flatlens::et {

Composer::Composer(const OpContext& op)
    : Arguments(op), op(op), graph_(recipe_.parts.subgraphs.edit(recipe_.parts.subgraphs.add({}))) {
  for (const Operand& input : op.operands())
    add(input.tensor ? Tensor{.type = input.type->element,
                              .shape = input.type->shape,
                              .quantization = input.tensor->quantization}
                     : Tensor(),
        input.constant && !input.tensor->isVariable);
}

Term Composer::operator[](const char* name) const {
  const int index = op.spec().inputs.find(name);
  return op.hasInput(index) ? Term(index) : Term();
}

Terms Composer::list(const char* name) const {
  Terms terms;
  for (const int index : inputs(name)) terms.push_back(op.hasInput(index) ? Term(index) : Term());
  return terms;
}

Term Composer::operand(const char* name, ElementType type) {
  if (const Term tensor = (*this)[name]) return cast(tensor, type);
  const double value = real(name);
  // A double does not hold every large integer.
  const bool isExact = isReal(name) || std::abs(value) < 0x1p53;
  return isExact ? number(value, type) : cast(literal(Array::of<int64_t>({}, {integer(name)})), type);
}

ElementType Composer::workingType() const {
  return isFloat(op.declaredOutput(0).type) ? op.declaredOutput(0).type : ElementType::Int64;
}

const Recipe::Slot& Composer::slot(Term term) const {
  require(static_cast<bool>(term), "a tensor that it needs is missing");
  return recipe_.slots[term.value];
}

Term Composer::add(Tensor tensor, bool isConstant, ArrayPtr literal) {
  require(std::ssize(tensor.shape) <= limits::rank, "{} axes are past the limit of {}", tensor.shape.size(),
          limits::rank);
  elementCount(tensor.shape);
  recipe_.slots.push_back({tensor.arrayType(), isConstant, std::move(literal)});
  return graph_.tensors.add(std::move(tensor));
}

bool Composer::areConstant(const Terms& terms) const {
  return std::ranges::all_of(terms, [&](Term term) { return !term || slot(term).isConstant; });
}

Term Composer::literal(Array value, const Quantization& quantization) {
  Tensor tensor{.type = value.type(), .shape = value.shape(), .quantization = quantization};
  return add(std::move(tensor), true, share(std::move(value)));
}

Term Composer::indices(const Integers& numbers, const std::optional<Shape>& shape) {
  return literal(Array::of(shape.value_or(Shape{toDimension(std::ssize(numbers))}), toShape(numbers)));
}

Term Composer::apply(std::string_view type, Terms inputs, NumberOptions options, const Tensor* declared) {
  const OpSpec& spec = knownOpSpec(type);
  Record record = options.size() == 0 ? Record() : Record(spec.options);
  for (const auto& [name, value] : options)
    if (record.type()->field(name).scalar == ScalarType::Float32)
      record.setReal(name, static_cast<float>(value));
    else
      record.setInteger(name, static_cast<int64_t>(value));
  if (!declared) declared = &graph_.tensors[inputs.at(spec.dataInput)];
  const Term output = add({.type = declared->type, .quantization = declared->quantization}, areConstant(inputs));
  const OperatorId id = graph_.operators.add(
      {.code = makeOperatorCode(type), .inputs = inputs, .outputs = {output}, .options = std::move(record)});
  graph_.order.push_back(id);
  std::vector<Operand> operands;
  const OpContext context =
      recipe_.contextOf(recipe_.steps.emplace_back(Recipe::Step{std::move(inputs), output, id}), {}, operands);
  const ArrayType result = inferOutputs(context).at(0);
  requireKernelType(context);
  recipe_.slots[output.value].type = result;
  Tensor& tensor = graph_.tensors.edit(output);
  tensor.type = result.element;
  tensor.shape = result.shape;
  return output;
}

Term Composer::compute(ArrayType type, Terms inputs, OwnStep step) {
  Tensor tensor{.type = type.element, .shape = std::move(type.shape)};
  if (!inputs.empty() && this->type(inputs[0]) == tensor.type) tensor.quantization = quantization(inputs[0]);
  const Term output = add(std::move(tensor), areConstant(inputs));
  recipe_.steps.push_back({std::move(inputs), output, {}, std::move(step)});
  return output;
}

Term Composer::cast(Term term, ElementType type) {
  const Tensor declared{.type = type};
  return this->type(term) == type ? term : apply("CAST", {term}, {}, &declared);
}

Term Composer::reshaped(Term term, Shape shape) {
  const int64_t count = elementCount(this->shape(term));
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = toDimension(count / std::max<int64_t>(elementCount(shape), 1));
  }
  require(elementCount(shape) == count, "{} cannot become {}", shapeText(this->shape(term)), shapeText(shape));
  return compute({type(term), shape}, {term}, [shape](const auto& inputs) { return inputs[0]->reshaped(shape); });
}

Term Composer::viewed(Term term, const StridedView& view) {
  require(!quantization(term).isPerChannel(), "flatlens cannot rearrange a tensor with a scale for each channel");
  return compute({type(term), view.shape}, {term},
                 [view](const auto& inputs) { return takeView(*inputs[0], view, view.shape); });
}

Term Composer::narrowed(Term term, int axis, int64_t first, int64_t count, int64_t step) {
  const int64_t size = shape(term)[resolveAxis(axis, rank(term))];
  const auto exists = [&](int64_t index) { return index >= 0 && index < size; };
  require(count == 0 || (count > 0 && count <= size && exists(first) && exists(first + (count - 1) * step)),
          "axis {} of {} has no {} indices from {} on", axis, shapeText(shape(term)), count, first);
  return viewed(term, StridedView(shape(term)).narrow(axis, count == 0 ? 0 : first, count, step));
}

Term Composer::stretched(Term term, const Shape& shape) {
  const StridedView whole(this->shape(term));
  require(broadcastShapes(whole.shape, shape) == shape, "{} cannot be stretched to {}", shapeText(whole.shape),
          shapeText(shape));
  StridedView view;
  for (int64_t own = std::ssize(whole.shape) - std::ssize(shape); const int32_t size : shape) {
    view.appendAxis(size, own >= 0 && whole.shape[own] == size ? whole.strides[own] : 0);
    ++own;
  }
  return viewed(term, view);
}

Term Composer::padded(Term term, const std::vector<AxisPadding>& paddings, double value) {
  require(std::ssize(paddings) == rank(term), "its padding does not fit {}", shapeText(shape(term)));
  if (std::ranges::all_of(paddings, [](const AxisPadding& each) { return each.before == 0 && each.after == 0; }))
    return term;
  for (const AxisPadding& each : paddings) toShape({each.before, each.after});
  return compute({type(term), paddedShape(shape(term), paddings)}, {term, stored(value, term)},
                 [paddings](const auto& inputs) { return padArray(*inputs[0], paddings, *inputs[1]); });
}

Term Composer::stored(double value, Term like) {
  const Quantization scales = quantization(like);
  if (!scales.isAffine()) return number(value, type(like));
  Quantizer quantize(scales, {type(like), {}}, Quantizer::Of::Activations);
  return literal(quantize(Array::of<float>({}, {static_cast<float>(value)})), scales);
}

Recipe Composer::finish(Terms results) && {
  require(std::ssize(results) == op.outputCount(), "it gives {} results but has {} outputs", results.size(),
          op.outputCount());
  for (int i = 0; i < op.outputCount(); ++i) results[i] = cast(results[i], op.declaredOutput(i).type);
  recipe_.results = std::move(results);
  return std::move(recipe_);
}

Shape toShape(const Integers& sizes) {
  for (const int64_t size : sizes) require(std::in_range<int32_t>(size), "the size {} is out of range", size);
  return {sizes.begin(), sizes.end()};
}

}  // namespace flatlens::et

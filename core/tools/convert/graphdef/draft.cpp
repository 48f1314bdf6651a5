#include "core/tools/convert/graphdef/draft.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/ops/op_spec.h"
#include "core/tools/convert/graphdef/conversion_limits.h"

namespace flatlens::lowering {
namespace {

/// LiteRT can hold the other types, and cast or reshape them, but hardly compute with them.
void requireTypesThatRun(const Step& step) {
  using enum ElementType;
  constexpr std::array common{Float32, Int32, Int64, Bool, String, UInt8, Int8, Int16};
  if (step.type == "CAST" || step.type == "RESHAPE" || step.type == "SHAPE") return;
  for (const Value* input : step.inputs)
    require(std::ranges::count(common, input->element()) > 0, "TFLite has no {} for {}", step.type, input->element());
}

/// A list of no sizes has no bytes to be a constant by, so a scalar's shape goes in the options.
Step reshapeStep(Value* value, Value* shape) {
  if (!shape->constant || shape->constant->size() > 0) return {"RESHAPE", {value, shape}};
  return {"RESHAPE", {value}, {}, Record("ReshapeOptions").setIntegers("new_shape", {})};
}

}  // namespace

void Draft::moveTo(const Region* region, std::string name) {
  region_ = region;
  name_ = std::move(name);
}

const Region* Draft::newRegion(const Region* parent, Value* predicate) {
  const int depth = parent ? parent->depth + 1 : 0;
  if (depth > limits::graphNesting)
    throw PastConversionLimit(fmt::format("branches and loops nest past the limit of {}", limits::graphNesting));
  return &regions_.emplace_back(Region{parent, depth, predicate});
}

Value* Draft::newValue(Form form, std::string_view role) {
  return &values_.emplace_back(Value{
      .name = fmt::format("{}/{}", name_, role), .form = std::move(form), .region = region_, .serial = values_.size()});
}

Value* Draft::constant(Array array) {
  Value* value = newValue(Form::of(array.type(), array.shape()), "constant");
  value->constant = share(std::move(array));
  for (std::optional<Trial>& trial : value->form.trials) trial->elements = value->constant;
  return value;
}

Value* Draft::integers(const std::vector<int32_t>& list) {
  return constant(Array::of({static_cast<int32_t>(list.size())}, list));
}

Value* Draft::scalar(double number, ElementType type) {
  Array array = Array::zeros({type, {}});
  if (number != 0) dispatchReal(type, [&]<typename T>() { array.writable<T>()[0] = fromDouble<T>(number); });
  return constant(std::move(array));
}

Value* Draft::emit(std::string_view type, Values inputs, Record options, std::optional<ElementType> output) {
  require(!inputs.empty(), "it has no inputs");
  const ElementType element = output.value_or(inputs[0]->element());
  return emitSeveral(type, std::move(inputs), std::move(options), {element})[0];
}

Values Draft::emitSeveral(std::string_view type, Values inputs, Record options,
                          const std::vector<ElementType>& outputs) {
  const OpSpec& spec = opSpec(type);
  if (!options && !spec.options.empty() && type != "RESHAPE") options = Record(spec.options);
  return emitStep({spec.type, std::move(inputs), {}, std::move(options)}, outputs);
}

Values Draft::emitStep(Step step, const std::vector<ElementType>& outputs) {
  Evaluation evaluation = evaluateStep(step, outputs);
  if (evaluation.constants.empty()) {
    requireTypesThatRun(step);
    return addStep(std::move(step), std::move(evaluation.forms));
  }
  Values constants;
  for (const ArrayPtr& array : evaluation.constants) {
    foldedBytes_ += array->bytes().size();
    constants.push_back(constant(*array));
  }
  if (foldedBytes_ > limits::foldedBytes)
    throw PastConversionLimit(
        fmt::format("the folded constants are past the limit of {}", byteSizeText(limits::foldedBytes)));
  return constants;
}

Values Draft::addStep(Step step, std::vector<Form> forms) {
  Step* added = newStep(std::move(step));
  int stage = 0;
  for (const Value* input : added->inputs) stage = std::max(stage, input->stage);
  for (Form& form : forms) {
    Value* output = added->outputs.emplace_back(newValue(std::move(form), added->type));
    output->step = added;
    output->stage = stage;
  }
  return added->outputs;
}

Value* Draft::assume(Value* value, const Shape& shape) {
  Form assumed = Form::of(value->element(), shape);
  for (size_t i = 0; i < trialSizes.size(); ++i)
    if (const std::optional<Trial>& tried = value->form.trials[i]; tried && tried->shape == assumed.trials[i]->shape)
      assumed.trials[i] = tried;
  const auto failedTrials = std::ranges::count_if(value->form.trials, [](const auto& trial) { return !trial; });
  if (!value->form.fixed && (assumed.fixed || failedTrials > 1)) value->form = assumed;
  return value;
}

Value* Draft::cast(Value* value, ElementType type) {
  if (value->element() == type) return value;
  return emit("CAST", {value},
              Record("CastOptions")
                  .setInteger("in_data_type", static_cast<int>(value->element()))
                  .setInteger("out_data_type", static_cast<int>(type)),
              type);
}

Value* Draft::indices(Value* value) {
  if (!value->constant || value->element() == ElementType::Int32) return cast(value, ElementType::Int32);
  // The open end of a slice is often the largest INT64, which a cast would wrap.
  std::vector<int32_t> narrowed;
  for (const int64_t index : value->constant->integers())
    narrowed.push_back(static_cast<int32_t>(std::clamp<int64_t>(index, -INT32_MAX, INT32_MAX)));
  return constant(Array::of(value->constant->shape(), narrowed));
}

Value* Draft::shapeOf(Value* value, ElementType type) {
  return emit("SHAPE", {value}, Record("ShapeOptions").setInteger("out_type", static_cast<int>(type)), type);
}

Value* Draft::reshape(Value* value, Value* shape) {
  shape = indices(shape);
  // TensorFlow lets a lone size stand for a list of one.
  if (shape->constant && shape->constant->rank() == 0) shape = constant(shape->constant->reshaped({1}));
  Step step = reshapeStep(value, shape);
  Value* result = emit("RESHAPE", std::move(step.inputs), std::move(step.options));
  if (!shape->constant) {
    const int32_t rank = shape->form.size(0);
    return rank > 0 && rank <= limits::rank ? assume(result, Shape(rank, -1)) : result;
  }
  const Shape sizes = shape->constant->bytes().toVector<int32_t>();
  require(std::ranges::all_of(sizes, [](int32_t size) { return size >= -1; }), "its shape has a negative size");
  return assume(result, sizes);
}

Value* Draft::transpose(Value* value, const std::vector<int32_t>& order) {
  if (!value->constant) return emit("TRANSPOSE", {value, integers(order)});
  Value*& known = transposedConstants_[{value, order}];
  if (!known) {
    known = emit("TRANSPOSE", {value, integers(order)});
    known->name = value->name;
  }
  return known;
}

Value* Draft::concatenate(Values parts, int64_t axis) {
  require(!parts.empty(), "it has no inputs");
  Value* first = parts[0];
  std::erase_if(parts, [](const Value* part) { return part->constant && part->constant->size() == 0; });
  if (parts.size() < 2) return parts.empty() ? first : parts[0];
  return emit("CONCATENATION", std::move(parts), Record("ConcatenationOptions").setInteger("axis", axis));
}

Value* Draft::copy(Value* value) {
  return addStep(reshapeStep(value, shapeOf(value)), {value->form.withoutElements()})[0];
}

}  // namespace flatlens::lowering

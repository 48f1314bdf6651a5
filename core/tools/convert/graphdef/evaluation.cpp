#include "core/ops/op_spec.h"
#include "core/runtime/machine.h"
#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {
namespace {

/// A folded result may be this much larger than its operands. A larger FILL or TILE is left to the run.
constexpr int64_t foldingGrowth = 1 << 16;
/// Enough for any list of sizes.
constexpr int64_t largestTrialValue = 64;

int64_t totalElements(const OutputTypes& types) {
  int64_t total = 0;
  for (const ArrayType& type : types) total += std::min<int64_t>(elementCount(type.shape), UINT32_MAX);
  return total;
}

/// A model of the one step, which rules and the machine can be asked about.
class StepModel {
 public:
  StepModel(const Step& step, const std::vector<ElementType>& outputs) : step_(step), spec_(opSpec(step.type)) {
    Subgraph graph;
    for (const Value* input : step.inputs) graph.inputs.push_back(graph.tensors.add({.type = input->element()}));
    // No rule keeps a declared shape that is empty.
    for (const ElementType type : outputs) graph.outputs.push_back(graph.tensors.add({.type = type, .shape = {0}}));
    const Operator op{makeOperatorCode(step.type), graph.inputs, graph.outputs, {}, step.options, step.customOptions};
    checkArity(spec_, op);
    graph.order = {graph.operators.add(op)};
    model_->subgraphs.add(std::move(graph));
  }

  bool hasEffects() const { return spec_.hasEffects; }

  /// Nothing when that takes a run. The inputs must all have the trial.
  std::optional<OutputTypes> infer(size_t trial, bool constantsOnly) const {
    const Subgraph& graph = model_->subgraphs[SubgraphId(0)];
    std::vector<ArrayType> types(step_.inputs.size());
    std::vector<Operand> operands(step_.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      const Value& input = *step_.inputs[i];
      types[i] = {input.element(), input.form.trials[trial]->shape};
      const ArrayPtr& elements = constantsOnly ? input.constant : input.form.trials[trial]->elements;
      operands[i] = {&graph.tensors[TensorId(i)], &types[i], elements.get(), input.constant != nullptr};
    }
    try {
      return inferOutputs(OpContext(*model_, {SubgraphId(0), OperatorId(0)}, spec_, operands));
    } catch (const ValueNotKnown&) {
      return std::nullopt;
    }
  }

  /// Empty unless the trial has the elements of every input.
  std::vector<ArrayPtr> compute(size_t trial) const {
    std::vector<ArrayPtr> inputs;
    for (const Value* input : step_.inputs) inputs.push_back(input->form.trials[trial]->elements);
    if (hasEffects() || std::ranges::count(inputs, nullptr) > 0) return {};
    try {
      return Machine(model_).invoke(SubgraphId(0), inputs);
    } catch (const RunError& error) {
      // The message starts with the operator's place in this model, which means nothing outside.
      const std::string_view message = error.what();
      fail("{}", message.substr(message.find("): ") + 3));
    }
  }

 private:
  const Step& step_;
  const OpSpec& spec_;
  std::shared_ptr<Model> model_ = std::make_shared<Model>();
};

ArrayPtr sizesAsArray(const Shape& shape, ElementType type) {
  const Shape length{static_cast<int32_t>(shape.size())};
  if (type == ElementType::Int64) return share(Array::of(length, std::vector<int64_t>(shape.begin(), shape.end())));
  return share(Array::of(length, shape));
}

void runTrial(const StepModel& model, const Step& step, size_t trial, std::vector<Form>& forms) {
  if (!std::ranges::all_of(step.inputs, [&](const Value* input) { return input->form.trials[trial].has_value(); }))
    return;
  const std::optional<OutputTypes> types = model.infer(trial, false);
  if (!types) return;
  std::vector<ArrayPtr> elements;
  if (step.type == "SHAPE")
    elements = {sizesAsArray(step.inputs[0]->form.trials[trial]->shape, forms[0].element)};
  else if (totalElements(*types) <= largestTrialValue)
    elements = model.compute(trial);
  for (size_t i = 0; i < forms.size(); ++i)
    forms[i].trials[trial] = Trial{(*types)[i].shape, elements.empty() ? nullptr : elements[i]};
}

std::vector<ArrayPtr> foldedOutputs(const StepModel& model, const Step& step, const OutputTypes& types) {
  if (step.type == "SHAPE") return {sizesAsArray(*step.inputs[0]->form.shape(), types[0].element)};
  int64_t operandElements = 0;
  for (const Value* input : step.inputs) {
    if (!input->constant) return {};
    operandElements += input->constant->size();
  }
  return totalElements(types) <= operandElements + foldingGrowth ? model.compute(0) : std::vector<ArrayPtr>();
}

}  // namespace

Evaluation evaluateStep(const Step& step, const std::vector<ElementType>& outputs) {
  const StepModel model(step, outputs);
  Evaluation evaluation;
  const bool inputsAreFixed = std::ranges::all_of(step.inputs, [](const Value* input) { return input->form.fixed; });
  const std::optional<OutputTypes> fixed = inputsAreFixed ? model.infer(0, true) : std::nullopt;
  for (size_t i = 0; i < outputs.size(); ++i)
    evaluation.forms.push_back(Form::of(outputs[i], fixed ? (*fixed)[i].shape : PartialShape()));
  if (fixed) evaluation.constants = foldedOutputs(model, step, *fixed);
  // With fixed shapes, the trials can only add the elements of small values.
  if (fixed && (!evaluation.constants.empty() || totalElements(*fixed) > largestTrialValue)) return evaluation;
  for (size_t trial = 0; trial < trialSizes.size(); ++trial) {
    try {
      runTrial(model, step, trial, evaluation.forms);
    } catch (const Error&) {
      // The graph does not take this trial's sizes, but may take others.
      continue;
    }
  }
  return evaluation;
}

}  // namespace flatlens::lowering

// The steps that compute several operators at once.

#include <deque>

#include "core/kernels/simd/instruction_sets.h"
#include "core/runtime/line_pipeline.h"
#include "core/runtime/machine.h"

namespace flatlens {

std::unique_ptr<Machine::ChainPlan> Machine::findChain(const SubgraphPlan& plan, size_t first) {
  constexpr size_t mostOperators = 24;
  std::span<const std::string_view> wanted = plan.operators[first].spec->chain.followers;
  if (wanted.empty()) return nullptr;
  const auto isFrom = [&](Origin origin) {
    return [&plan, origin](TensorId id) { return plan.subgraph->tensors.find(id) && plan.origins[id.value] == origin; };
  };
  const auto meet = [](std::span<const TensorId> a, std::span<const TensorId> b) {
    return std::ranges::find_first_of(a, b) != a.end();
  };
  ChainPlan chain;
  std::vector<TensorId> between, used;
  for (size_t position = first; !wanted.empty(); ++position) {
    if (position == std::min(plan.operators.size(), first + mostOperators)) return nullptr;
    const OperatorPlan& step = plan.operators[position];
    const Operator& op = *step.op;
    const bool isFed = !between.empty() && !op.inputs.empty() && op.inputs[0] == between.back();
    used.insert(used.end(), op.inputs.begin(), op.inputs.end());
    if (op.outputs.size() != 1 || !isFrom(Origin::Computed)(op.outputs[0]) || meet(op.outputs, used) ||
        std::ranges::any_of(op.inputs, isFrom(Origin::Variable)) ||
        meet(std::span(op.inputs).subspan(isFed ? 1 : 0), between))
      return nullptr;
    used.push_back(op.outputs[0]);
    if (position > first && !isFed) {
      if (step.spec->hasEffects || step.spec->call != Call::None) return nullptr;
      chain.bystanders.push_back(position);
      continue;
    }
    if (isFed && std::ranges::count(step.lastReads, between.back()) == 0) return nullptr;
    if (isFed && !step.spec->has(Trait::Reshapes)) {
      if (op.type() != wanted.front()) return nullptr;
      wanted = wanted.subspan(1);
    }
    chain.links.push_back(position);
    between.push_back(op.outputs[0]);
  }
  return std::make_unique<ChainPlan>(std::move(chain));
}

EvaluateChain Machine::prepareChain(const Frame& frame) const {
  const SubgraphPlan& plan = planOf(frame.subgraph);
  const OperatorPlan& start = plan.operators[frame.position];
  struct Link {
    std::vector<ArrayPtr> values;
    std::vector<Operand> operands;
    OutputTypes outputs;
    KernelVariant variant;
  };
  std::deque<Link> links;
  std::vector<KernelSetup> setups;
  for (const size_t position : start.chain->links) {
    const OperatorPlan& step = plan.operators[position];
    const OperatorRef ref{frame.subgraph, plan.subgraph->order[position]};
    const ArrayType* before = links.empty() ? nullptr : links.back().outputs.data();
    Link& link = links.emplace_back(Link{.variant = program_->variantOf(ref)});
    appendLinkInputs(frame, position, link.values);
    for (size_t i = 0; const TensorId tensor : step.op->inputs) {
      const ArrayPtr& value = link.values[i++];
      link.operands.push_back(value    ? operandOf(plan, tensor, value)
                              : tensor ? Operand{&plan.subgraph->tensors[tensor], before}
                                       : Operand{});
      if (tensor && elementCount(link.operands.back().type->shape) == 0) return {};
    }
    const OpContext context(*model_, ref, *step.spec, link.operands);
    link.outputs = inferOutputs(context);
    if (context.readVaryingValue() || link.variant.kernel || link.variant.keepsDeclaredShapes ||
        link.outputs[0].element != context.declaredOutput(0).type)
      return {};
    const KernelSetup setup(context, link.outputs, link.variant);
    prepareKernel(setup, KernelSet::Reference);
    if (!step.spec->has(Trait::Reshapes)) setups.push_back(setup);
  }
  return start.spec->chain.prepare(setups, simd::routinesFor(simd::instructionSet()));
}

void Machine::appendLinkInputs(const Frame& frame, size_t position, std::vector<ArrayPtr>& inputs) const {
  const std::vector<TensorId>& tensors = planOf(frame.subgraph).operators[position].op->inputs;
  for (size_t i = 0; i < tensors.size(); ++i)
    inputs.push_back(!tensors[i] || (i == 0 && position > frame.position) ? nullptr : read(frame, tensors[i]));
}

bool Machine::computeChain(Frame& frame) {
  const SubgraphPlan& plan = planOf(frame.subgraph);
  ChainPlan* chain = plan.operators[frame.position].chain.get();
  // The debugger may have replaced a shape.
  if (!chain || !state_.replacedConstants.empty()) return false;
  const auto isAsSeen = [](const ArrayPtr& value, const ArrayType& seen) {
    return !value || value->arrayType() == seen;
  };
  ArrayPtr output;
  try {
    std::vector<ArrayPtr> inputs;
    appendLinkInputs(frame, frame.position, inputs);
    // What was declined is not tried again for such inputs, or its bystanders would always run twice.
    if (!chain->evaluate && std::ranges::mismatch(inputs, chain->seen, isAsSeen).in1 == inputs.end()) return false;
    for (const size_t position : chain->bystanders)
      frame.values[plan.operators[position].op->outputs[0].value] = evaluate(frame, position).front();
    for (const size_t position : std::span(chain->links).subspan(1))
      if (!plan.operators[position].spec->has(Trait::Reshapes)) appendLinkInputs(frame, position, inputs);
    if (!std::ranges::equal(inputs, chain->seen, isAsSeen)) {
      chain->evaluate = nullptr;
      chain->seen.clear();
      for (const ArrayPtr& value : inputs) chain->seen.push_back(value ? value->arrayType() : ArrayType{});
      chain->evaluate = prepareChain(frame);
    }
    if (!chain->evaluate) return false;
    output = chain->evaluate(inputs, threads_);
  } catch (const Error&) {
    // One by one, the operator that is at fault is named.
    return false;
  }
  finishChain(frame, chain->links.back(), output);
  return true;
}

bool Machine::computeLinePipeline(Frame& frame) {
  const SubgraphPlan& plan = planOf(frame.subgraph);
  const std::span<const OperatorPlan> steps = std::span(plan.operators).subspan(frame.position);
  const auto goesByLines = [](const OperatorPlan& step) { return step.prepared && step.prepared->lineKernel; };
  const auto handsOn = [&](const OperatorPlan& step, const OperatorPlan& next) {
    if (!goesByLines(step) || !goesByLines(next) || !outgrowsCache(step.prepared->outputTypes[0], threads_))
      return false;
    const TensorId between = step.op->outputs[0];
    return next.op->inputs[0] == between && plan.origins[between.value] == Origin::Computed &&
           std::ranges::count(next.lastReads, between) > 0 &&
           next.prepared->inputs[0].type == step.prepared->outputTypes[0];
  };
  size_t count = 1;
  while (count < steps.size() && handsOn(steps[count - 1], steps[count])) ++count;
  if (count == 1) return false;

  const ArrayPtr input = read(frame, steps[0].op->inputs[0]);
  if (input->arrayType() != steps[0].prepared->inputs[0].type) return false;
  std::vector<const PreparedOperator*> stages;
  for (const OperatorPlan& step : steps.first(count)) {
    // The debugger may have replaced a constant.
    for (size_t i = 1; i < step.op->inputs.size(); ++i)
      if (step.op->inputs[i] && read(frame, step.op->inputs[i]) != step.prepared->inputs[i].constant) return false;
    stages.push_back(step.prepared.get());
  }
  finishChain(frame, frame.position + count - 1, share(computeByLines(stages, *input, threads_)));
  return true;
}

void Machine::finishChain(Frame& frame, size_t last, const ArrayPtr& output) {
  const SubgraphPlan& plan = planOf(frame.subgraph);
  for (; frame.position < last; ++frame.position, ++state_.steps)
    for (const TensorId tensor : plan.operators[frame.position].lastReads) frame.values[tensor.value].reset();
  finishOperator(frame, {&output, 1});
}

}  // namespace flatlens

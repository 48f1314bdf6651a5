// The steps that compute several operators at once.

#include <deque>

#include "core/kernels/simd/instruction_sets.h"
#include "core/runtime/line_pipeline.h"
#include "core/runtime/machine.h"

namespace flatlens {

bool Machine::startsChain(const SubgraphPlan& plan, size_t position) const {
  const Subgraph& subgraph = *plan.subgraph;
  const std::vector<std::string_view>& followers = plan.operators[position].spec->chain.followers;
  if (followers.empty() || position + followers.size() >= subgraph.order.size()) return false;
  std::vector<TensorId> between;
  for (size_t link = 0; link <= followers.size(); ++link) {
    const Operator& op = subgraph.operators[subgraph.order[position + link]];
    if (op.inputs.empty() || op.outputs.size() != 1 || !subgraph.tensors.find(op.outputs[0])) return false;
    for (size_t i = 0; i < op.inputs.size(); ++i)
      if (!op.inputs[i] || (i > 0 && std::ranges::count(between, op.inputs[i]) > 0)) return false;
    if (link > 0 && (op.type() != followers[link - 1] || op.inputs[0] != between.back() ||
                     subgraph.tensors[between.back()].isVariable ||
                     std::ranges::count(plan.operators[position + link].lastReads, between.back()) == 0))
      return false;
    between.push_back(op.outputs[0]);
  }
  return true;
}

EvaluateChain Machine::prepareChain(const Frame& frame, std::span<const ArrayPtr> inputs) const {
  const Subgraph& subgraph = model_->subgraphs[frame.subgraph];
  const ChainKernel& chain = planOf(frame.subgraph).operators[frame.position].spec->chain;
  struct Link {
    std::vector<Operand> operands;
    OutputTypes outputs;
    KernelVariant variant;
  };
  std::deque<Link> links;
  std::vector<KernelSetup> setups;
  auto input = inputs.begin();
  for (size_t position = frame.position; links.size() <= chain.followers.size(); ++position) {
    const OperatorRef ref{frame.subgraph, subgraph.order[position]};
    const Operator& op = (*model_)[ref];
    const ArrayType* before = links.empty() ? nullptr : links.back().outputs.data();
    Link& link = links.emplace_back(Link{.variant = program_->variantOf(ref)});
    for (const TensorId tensor : op.inputs) {
      const ArrayPtr& value = *input++;
      link.operands.push_back({&subgraph.tensors[tensor], value ? &value->arrayType() : before});
      if (elementCount(link.operands.back().type->shape) == 0) return {};
    }
    const OpContext context(*model_, ref, opSpec(op), link.operands);
    link.outputs = inferOutputs(context);
    if (link.variant.kernel || link.variant.keepsDeclaredShapes ||
        link.outputs[0].element != context.declaredOutput(0).type)
      return {};
    prepareKernel(setups.emplace_back(context, link.outputs, link.variant), KernelSet::Reference);
  }
  return chain.prepare(setups, simd::routinesFor(simd::instructionSet()));
}

bool Machine::computeChain(Frame& frame) {
  SubgraphPlan& plan = planOf(frame.subgraph);
  std::optional<ChainPlan>& chain = plan.operators[frame.position].chain;
  if (!chain) return false;
  const size_t last = frame.position + plan.operators[frame.position].spec->chain.followers.size();
  ArrayPtr output;
  try {
    std::vector<ArrayPtr> inputs;
    std::vector<ArrayType> types;
    for (size_t position = frame.position; position <= last; ++position) {
      const std::vector<TensorId>& tensors = plan.subgraph->operators[plan.subgraph->order[position]].inputs;
      for (size_t i = 0; i < tensors.size(); ++i) {
        inputs.push_back(i == 0 && position > frame.position ? nullptr : read(frame, tensors[i]));
        if (inputs.back()) types.push_back(inputs.back()->arrayType());
      }
    }
    if (types != chain->seen) *chain = {std::move(types), prepareChain(frame, inputs)};
    if (!chain->evaluate) return false;
    output = chain->evaluate(inputs, threads_);
  } catch (const Error&) {
    // One by one, the operator that is at fault is named.
    return false;
  }
  finishChain(frame, last, output);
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

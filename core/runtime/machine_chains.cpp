// The step that computes a chain of operators at once.

#include <deque>

#include "core/kernels/simd/instruction_sets.h"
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
  for (; frame.position < last; ++frame.position, ++state_.steps)
    for (const TensorId tensor : plan.operators[frame.position].lastReads) frame.values[tensor.value].reset();
  finishOperator(frame, {&output, 1});
  return true;
}

}  // namespace flatlens

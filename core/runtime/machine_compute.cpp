// The step that runs a kernel.

#include "core/runtime/machine.h"

namespace flatlens {

Machine::SubgraphPlan& Machine::planOf(SubgraphId id) const {
  if (static_cast<size_t>(id.value) < plans_.size() && plans_[id.value]) return *plans_[id.value];
  const Subgraph& subgraph = model_->subgraphs[id];
  SubgraphPlan plan{&subgraph, std::vector<OperatorPlan>(subgraph.order.size()),
                    std::vector<ArrayPtr>(subgraph.tensors.idLimit())};
  plan.origins.resize(subgraph.tensors.idLimit());
  for (const TensorId tensor : subgraph.tensors.ids())
    plan.origins[tensor.value] = subgraph.tensors[tensor].isVariable            ? Origin::Variable
                                 : model_->isConstant(subgraph.tensors[tensor]) ? Origin::Constant
                                                                                : Origin::Computed;

  std::vector<bool> neededLater(subgraph.tensors.idLimit(), options_.keepAllValues);
  const auto markNeeded = [&](TensorId tensor) {
    const bool first = subgraph.tensors.find(tensor) && !neededLater[tensor.value];
    if (first) neededLater[tensor.value] = true;
    return first;
  };
  std::ranges::for_each(subgraph.outputs, markNeeded);
  for (const TensorRef kept : options_.kept)
    if (kept.subgraph == id) markNeeded(kept.id);

  for (size_t position = subgraph.order.size(); position-- > 0;) {
    const Operator& op = subgraph.operators[subgraph.order[position]];
    OperatorPlan& step = plan.operators[position];
    step.op = &op;
    step.spec = &opSpec(op.type());
    std::ranges::copy_if(op.outputs, std::back_inserter(step.lastReads), markNeeded);
    std::ranges::copy_if(op.inputs, std::back_inserter(step.lastReads), markNeeded);
  }
  for (size_t position = 0; position < subgraph.order.size(); ++position)
    plan.operators[position].chain = findChain(plan, position);
  plans_.resize(model_->subgraphs.idLimit());
  return *(plans_[id.value] = std::make_unique<SubgraphPlan>(std::move(plan)));
}

Operand Machine::operandOf(const SubgraphPlan& plan, TensorId tensor, const ArrayPtr& value) {
  const Origin origin = plan.origins[tensor.value];
  // A replaced constant counts as one, so that it takes the same kernel as a file with that value would.
  const bool constant =
      origin == Origin::Constant || (origin == Origin::Computed && value == plan.constants[tensor.value]);
  return {&plan.subgraph->tensors[tensor], &value->arrayType(), value.get(), constant};
}

void Machine::compute(Frame& frame) { keepOutputs(frame, evaluate(frame, frame.position)); }

std::vector<ArrayPtr> Machine::evaluate(const Frame& frame, size_t position) {
  SubgraphPlan& subgraphPlan = planOf(frame.subgraph);
  OperatorPlan& plan = subgraphPlan.operators[position];
  const OperatorRef ref{frame.subgraph, subgraphPlan.subgraph->order[position]};
  const Operator& op = *plan.op;

  // A large model's weights push all else out of the cache between one run and the next.
  if (position + 2 < subgraphPlan.operators.size()) {
    const OperatorPlan &next = (&plan)[1], &later = (&plan)[2];
    for (size_t at = 0; at < sizeof(PreparedOperator); at += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(later.prepared.get()) + at);
    __builtin_prefetch(later.op);
    __builtin_prefetch(later.lastReads.data());
    __builtin_prefetch(next.op->inputs.data());
    if (next.prepared) {
      __builtin_prefetch(next.prepared->inputs.data());
      __builtin_prefetch(next.prepared->outputTypes.data());
    }
  }

  // Before its inputs are read: an NPU's operator lists scratch tensors that nothing writes.
  if (!plan.spec->runs()) fail("cannot be run: {}", whyNotRun(*op.code));

  const std::vector<ArrayPtr> inputs = read(frame, op.inputs);
  operands_.assign(inputs.size(), {});
  for (size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i]) operands_[i] = operandOf(subgraphPlan, op.inputs[i], inputs[i]);

  const OpContext context(*model_, ref, *plan.spec, operands_);
  if (!plan.prepared || !plan.prepared->serves(context)) {
    plan.prepared = plan.prepared && plan.prepared->holdsForOneRun
                        ? std::make_shared<const PreparedOperator>(context, inputs, options_.kernels,
                                                                   plan.prepared->variant, threads_)
                        : program_->prepare(context, inputs, options_.kernels, threads_);
    for (size_t i = 0; i < plan.prepared->folded.size(); ++i)
      if (op.outputs[i] && !model_->isConstant(context.declaredOutput(i)))
        subgraphPlan.constants[op.outputs[i].value] = plan.prepared->folded[i];
  }
  const KernelSetup setup(context, plan.prepared->outputTypes, plan.prepared->variant);
  // The frame and `inputs` hold it. A checkpoint or a caller that keeps it would be a third.
  const bool mayOverwriteInput = position == frame.position && !inputs.empty() && inputs[0].use_count() == 2 &&
                                 !observer_ && frame.values[op.inputs[0].value] && inputs[0]->holdsBytesAlone() &&
                                 std::ranges::count(plan.lastReads, op.inputs[0]) > 0;
  std::vector<ArrayPtr> outputs = plan.prepared->compute(setup, state_.resources, threads_, mayOverwriteInput);
  if (observer_) observer_(setup, outputs);
  // Preparing has held the rule's types against the declared ones.
  const auto isAsRuled = [](const ArrayPtr& value, const ArrayType& type) {
    return value && value->type() == type.element;
  };
  if (outputs.size() != op.outputs.size() || !std::ranges::equal(outputs, plan.prepared->outputTypes, isAsRuled))
    requireOutputs(ref, outputs);
  return outputs;
}

}  // namespace flatlens

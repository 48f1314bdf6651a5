// The step that runs a kernel.

#include "core/runtime/machine.h"

namespace flatlens {

Machine::SubgraphPlan& Machine::planOf(SubgraphId id) const {
  if (const auto known = plans_.find(id); known != plans_.end()) return known->second;
  const Subgraph& subgraph = model_->subgraphs[id];
  SubgraphPlan plan{&subgraph, std::vector<OperatorPlan>(subgraph.order.size()),
                    std::vector<ArrayPtr>(subgraph.tensors.idLimit())};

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
    step.spec = &opSpec(op.type());
    std::ranges::copy_if(op.outputs, std::back_inserter(step.lastReads), markNeeded);
    std::ranges::copy_if(op.inputs, std::back_inserter(step.lastReads), markNeeded);
  }
  return plans_[id] = std::move(plan);
}

void Machine::compute(Frame& frame) {
  SubgraphPlan& subgraphPlan = planOf(frame.subgraph);
  OperatorPlan& plan = subgraphPlan.operators[frame.position];
  const OperatorRef ref = operatorAt(frame);
  const Operator& op = (*model_)[ref];

  // Before its inputs are read: an NPU's operator lists scratch tensors that nothing writes.
  if (!plan.spec->runs()) fail("cannot be run: {}", whyNotRun(*op.code));

  const std::vector<ArrayPtr> inputs = read(frame, op.inputs);
  std::vector<Operand> operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const Tensor& tensor = subgraphPlan.subgraph->tensors[op.inputs[i]];
    // A replaced constant counts as one, so that it takes the same kernel as a file with that value would.
    const bool constant =
        !tensor.isVariable && (inputs[i] == subgraphPlan.constants[op.inputs[i].value] || model_->isConstant(tensor));
    operands[i] = {&tensor, &inputs[i]->arrayType(), inputs[i].get(), constant};
  }

  const OpContext context(*model_, ref, *plan.spec, operands);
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
  const bool mayOverwriteInput = !inputs.empty() && inputs[0].use_count() == 2 && !observer_ &&
                                 frame.values[op.inputs[0].value] && inputs[0]->holdsBytesAlone() &&
                                 std::ranges::count(plan.lastReads, op.inputs[0]) > 0;
  const std::vector<ArrayPtr> outputs = plan.prepared->compute(setup, state_.resources, threads_, mayOverwriteInput);
  if (observer_) observer_(setup, outputs);
  finishOperator(frame, outputs);
}

}  // namespace flatlens

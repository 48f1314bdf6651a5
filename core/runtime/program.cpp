#include "core/runtime/program.h"

#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"

namespace flatlens {

PreparedOperator::PreparedOperator(const OpContext& context, std::span<const ArrayPtr> values, Arithmetic arithmetic,
                                   ThreadPool& threads)
    : arithmetic(arithmetic), inputs(values.size()), outputTypes(inferOutputs(context)) {
  for (int i = 0; i < context.outputCount(); ++i) {
    if (!context.op().outputs[i]) continue;
    const ElementType declared = context.declaredOutput(i).type;
    if (memoryType(valueType(declared)) != memoryType(outputTypes[i].element))
      fail("it computes {} but its {} is declared {}", outputTypes[i].element, context.spec().outputRole(i), declared);
  }
  const KernelSetup setup(context, outputTypes, arithmetic.target->rounding);
  evaluate = prepareKernel(setup, arithmetic.kernels);
  holdsForOneRun = setup.readVaryingValue();
  bool foldable = !context.spec().hasEffects;
  for (int i = 0; i < context.inputCount(); ++i) {
    if (!values[i]) continue;
    inputs[i] = {values[i]->arrayType(), context.isConstant(i) ? values[i] : nullptr};
    foldable &= context.isConstant(i);
  }
  if (Resources none; foldable) folded = compute(setup, none, threads);
}

bool PreparedOperator::serves(const OpContext& context) const {
  return !holdsForOneRun &&
         std::ranges::equal(inputs, context.operands(), [](const SeenInput& seen, const Operand& operand) {
           return !operand.tensor ||
                  (seen.constant.get() == (operand.constant ? operand.value : nullptr) && seen.type == *operand.type);
         });
}

std::vector<ArrayPtr> PreparedOperator::compute(const KernelSetup& setup, Resources& resources,
                                                ThreadPool& threads) const {
  if (!folded.empty()) return folded;
  std::vector<ArrayPtr> outputs(outputTypes.size());
  KernelCall call(setup, outputs, resources, threads);
  evaluate(call);
  for (int i = 0; i < setup.outputCount(); ++i)
    if (setup.op().outputs[i] && outputs[i] && isMx(setup.declaredOutput(i).type))
      outputs[i] = share(roundedToMx(*outputs[i], setup.declaredOutput(i).type, setup.outputQuantization(i)));
  for (const auto& [index, next] : call.nextStates())
    resources.variableTensors[{setup.ref().subgraph, setup.op().inputs[index]}] = share(next);
  return outputs;
}

Program::Derived& Program::derived(SubgraphId id) const {
  Derived& of = subgraphs_[id];
  of.constants.resize(model_->subgraphs[id].tensors.idLimit());
  of.operators.resize(model_->subgraphs[id].operators.idLimit());
  return of;
}

ArrayPtr Program::constant(TensorRef ref) const {
  const std::scoped_lock lock(mutex_);
  ArrayPtr& decoded = derived(ref.subgraph).constants[ref.id.value];
  if (!decoded)
    decoded = within(describe(*model_, ref), [&] { return share(decodeConstant(*model_, (*model_)[ref])); });
  return decoded;
}

PreparedPtr Program::prepare(const OpContext& context, std::span<const ArrayPtr> values, Arithmetic arithmetic,
                             ThreadPool& threads) const {
  // Held while weights are packed, so that another thread waits for them instead of packing its own.
  const std::scoped_lock lock(mutex_);
  PreparedPtr& last = derived(context.ref().subgraph).operators[context.ref().id.value];
  if (!last || last->arithmetic != arithmetic || !last->serves(context))
    last = std::make_shared<const PreparedOperator>(context, values, arithmetic, threads);
  return last;
}

}  // namespace flatlens

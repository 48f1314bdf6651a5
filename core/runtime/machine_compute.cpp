// The step that runs a kernel.

#include "core/model/ggml_blocks.h"
#include "core/model/mx_blocks.h"
#include "core/runtime/machine.h"
#include "core/runtime/plans.h"

namespace flatlens {
namespace {

std::string whyNoKernel(const OperatorCode& code) {
  const std::string_view custom = code.custom;
  if (custom == "edgetpu-custom-op") return "it is a program compiled for an Edge TPU, and only that chip can run it";
  if (custom == "ethos-u") return "it is a program compiled for an Ethos-U NPU, and only that chip can run it";
  if (custom == "DISPATCH_OP") return "it is a program compiled for an NPU, and only that chip can run it";
  if (custom.starts_with("Flex")) return "it is a TensorFlow operator that flatlens has no kernel for";
  if (code.type.starts_with("CUSTOM:")) return "it is a custom operator, whose code is not in the model";
  if (code.type.starts_with("BCQ_")) return "the order of its bits is unknown";
  if (code.type.starts_with("UNKNOWN:")) return "its operator code is newer than flatlens, or damaged";
  return "flatlens has no kernel for it";
}

bool isPreparedFor(const OperatorPlan& plan, std::span<const Operand> operands) {
  if (!plan.evaluate || plan.holdsForOneRun) return false;
  return std::ranges::equal(plan.inputs, operands, [](const OperatorPlan::SeenInput& seen, const Operand& operand) {
    return !operand.tensor ||
           (seen.constant.get() == (operand.constant ? operand.value : nullptr) && seen.type == *operand.type);
  });
}

void prepare(OperatorPlan& plan, const OpContext& context, std::span<const ArrayPtr> inputs, KernelSet kernels) {
  plan.evaluate = nullptr;
  plan.folded.clear();
  plan.outputTypes = inferOutputs(context);
  for (int i = 0; i < context.outputCount(); ++i) {
    if (!context.op().outputs[i]) continue;
    const ElementType declared = context.declaredOutput(i).type;
    if (memoryType(valueType(declared)) != memoryType(plan.outputTypes[i].element))
      fail("it computes {} but its {} is declared {}", plan.outputTypes[i].element, plan.spec->outputRole(i), declared);
  }
  const KernelSetup setup(context, plan.outputTypes);
  plan.evaluate = prepareKernel(setup, kernels);
  plan.holdsForOneRun = setup.readVaryingValue();
  plan.inputs.assign(inputs.size(), {});
  for (int i = 0; i < context.inputCount(); ++i)
    if (inputs[i]) plan.inputs[i] = {inputs[i]->arrayType(), context.isConstant(i) ? inputs[i] : nullptr};
}

void roundMxOutputs(const OpContext& context, std::span<ArrayPtr> outputs) {
  for (int i = 0; i < context.outputCount(); ++i)
    if (context.op().outputs[i] && outputs[i] && isMx(context.declaredOutput(i).type))
      outputs[i] = share(roundedToMx(*outputs[i], context.declaredOutput(i)));
}

}  // namespace

void Machine::compute(Frame& frame) {
  SubgraphPlan& subgraphPlan = (*plans_)[frame.subgraph];
  OperatorPlan& plan = subgraphPlan.operators[frame.position];
  const OperatorRef ref = operatorAt(frame);
  const Operator& op = (*model_)[ref];

  // Before its inputs are read: an NPU's operator lists scratch tensors that nothing writes.
  if (!plan.evaluate && (!plan.spec->rule || !findReferenceKernel(op.type())))
    fail("cannot be run: {}", whyNoKernel(*op.code));

  const std::vector<ArrayPtr> inputs = read(frame, op.inputs);
  std::vector<Operand> operands(inputs.size());
  bool foldable = !plan.spec->hasEffects;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const Tensor& tensor = subgraphPlan.subgraph->tensors[op.inputs[i]];
    // A replaced constant counts as one, so that it takes the same kernel as a file with that value would.
    const bool constant =
        !tensor.isVariable && (inputs[i] == subgraphPlan.constants[op.inputs[i].value] || model_->isConstant(tensor));
    operands[i] = {&tensor, &inputs[i]->arrayType(), inputs[i].get(), constant};
    foldable &= constant;
  }

  const OpContext context(*model_, ref, *plan.spec, operands);
  if (!isPreparedFor(plan, operands)) prepare(plan, context, inputs, options_.kernels);
  const KernelSetup setup(context, plan.outputTypes);

  std::vector<ArrayPtr> outputs = plan.folded;
  if (outputs.empty()) {
    outputs.resize(op.outputs.size());
    KernelCall call(setup, outputs, state_.resources, threads_);
    plan.evaluate(call);
    if (model_->format == Format::Circle) roundMxOutputs(context, outputs);
    for (const auto& [index, next] : call.nextStates())
      state_.resources.variableTensors[{frame.subgraph, op.inputs[index]}] = share(next);
    if (foldable) plan.folded = outputs;
    for (size_t i = 0; i < plan.folded.size(); ++i)
      if (op.outputs[i] && !model_->isConstant(context.declaredOutput(i)))
        subgraphPlan.constants[op.outputs[i].value] = outputs[i];
  }
  if (observer_) observer_(setup, outputs);
  finishOperator(frame, outputs);
}

}  // namespace flatlens

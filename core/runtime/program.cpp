#include "core/runtime/program.h"

#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"
#include "core/tools/check/validator.h"

namespace flatlens {

namespace {

/// A kernel that goes by the declared shape writes past a tensor that is too small. What fits is right only if it is
/// the first element, or the first rows.
ArrayPtr cutToDeclared(const ArrayPtr& value, const Tensor& declared) {
  const Shape& shape = declared.shape;
  if (value->size() == elementCount(shape) || shape == Shape{0}) return value;
  const bool isFirstRows = !shape.empty() && std::ssize(shape) == value->rank() &&
                           std::equal(shape.begin() + 1, shape.end(), value->shape().begin() + 1);
  if (value->size() < elementCount(shape) || (elementCount(shape) > 1 && !isFirstRows))
    fail("it gives {}, but the target keeps the declared shape {}", shapeText(value->shape()), shapeText(shape));
  return share(Array({value->type(), shape}, value->bytes()));
}

Evaluate roundingToMx(Evaluate evaluate, int output) {
  return [evaluate = std::move(evaluate), output](KernelCall& call) {
    evaluate(call);
    call.setOutput(output, roundedToMx(call.outputArray(output), call.declaredOutput(output).type,
                                       call.outputQuantization(output)));
  };
}

}  // namespace

PreparedOperator::PreparedOperator(const OpContext& context, std::span<const ArrayPtr> values, KernelSet kernels,
                                   const KernelVariant& variant, ThreadPool& threads)
    : kernels(kernels), variant(variant), inputs(values.size()), outputTypes(inferOutputs(context)) {
  for (int i = 0; i < context.outputCount(); ++i) {
    if (!context.op().outputs[i]) continue;
    const ElementType declared = context.declaredOutput(i).type;
    if (memoryType(valueType(declared)) != memoryType(outputTypes[i].element))
      fail("it computes {} but its {} is declared {}", outputTypes[i].element, context.spec().outputRole(i), declared);
  }
  const KernelSetup setup(context, outputTypes, variant);
  evaluate = prepareKernel(setup, kernels);
  for (int i = 0; i < context.outputCount(); ++i)
    if (context.op().outputs[i] && isMx(context.declaredOutput(i).type))
      evaluate = roundingToMx(std::move(evaluate), i);
  holdsForOneRun = setup.readVaryingValue();
  bool foldable = !context.spec().hasEffects;
  for (int i = 0; i < context.inputCount(); ++i) {
    if (!values[i]) continue;
    inputs[i] = {values[i]->arrayType(), context.isConstant(i) ? values[i] : nullptr};
    foldable &= context.isConstant(i);
  }
  if (Resources none; foldable) folded = compute(setup, none, threads);
  const auto* byLines = evaluate.target<LineKernel>();
  const auto varies = [](const Operand& operand) { return operand.tensor && !operand.constant; };
  if (byLines && !holdsForOneRun && !foldable && std::ranges::none_of(context.operands().subspan(1), varies) &&
      context.op().outputs[0] && context.declaredOutput(0).type == outputTypes[0].element &&
      (!variant.keepsDeclaredShapes || context.declaredOutput(0).shape == outputTypes[0].shape))
    lineKernel = byLines;
}

bool PreparedOperator::serves(const OpContext& context) const {
  return !holdsForOneRun &&
         std::ranges::equal(inputs, context.operands(), [](const SeenInput& seen, const Operand& operand) {
           return !operand.tensor ||
                  (seen.constant.get() == (operand.constant ? operand.value : nullptr) && seen.type == *operand.type);
         });
}

std::vector<ArrayPtr> PreparedOperator::compute(const KernelSetup& setup, Resources& resources, ThreadPool& threads,
                                                bool mayOverwriteInput) const {
  if (!folded.empty()) return folded;
  std::vector<ArrayPtr> outputs(outputTypes.size());
  KernelCall call(setup, outputs, resources, threads);
  call.mayOverwriteInput = mayOverwriteInput;
  evaluate(call);
  for (int i = 0; i < setup.outputCount() && variant.keepsDeclaredShapes; ++i)
    if (setup.op().outputs[i] && outputs[i]) outputs[i] = cutToDeclared(outputs[i], setup.declaredOutput(i));
  for (const auto& [index, next] : call.nextStates())
    resources.variableTensors[{setup.ref().subgraph, setup.op().inputs[index]}] = share(next);
  return outputs;
}

Program::Program(ModelPtr model, const Target& target) : model_(std::move(model)), target_(target) {
  // The reference goes as far as it can, which is what debugging a broken model needs.
  if (target.runtime == Runtime::Reference) return;
  for (const Problem& problem : checkModel(*model_, {}, target)) {
    if (problem.severity != Severity::Error) continue;
    require(problem.isReproduced, "the target {} cannot run it: {}", target.name, problem.message);
    mistakes_.push_back(problem);
  }
  model_ = target.view(model_);
}

Program::Derived& Program::derived(SubgraphId id) const {
  Derived& of = subgraphs_[id];
  if (of.placements.empty()) of.placements = target_.place(*model_, id);
  of.constants.resize(model_->subgraphs[id].tensors.idLimit());
  of.operators.resize(model_->subgraphs[id].operators.idLimit());
  return of;
}

ArrayPtr Program::constant(TensorRef ref) const {
  const std::scoped_lock lock(mutex_);
  ArrayPtr& decoded = derived(ref.subgraph).constants[ref.id.value];
  try {
    if (!decoded) decoded = share(decodeConstant(*model_, (*model_)[ref]));
  } catch (const Error& error) {
    fail("{}: {}", describe(*model_, ref), error.what());
  }
  return decoded;
}

KernelVariant Program::variantOf(OperatorRef ref) const {
  const std::scoped_lock lock(mutex_);
  return derived(ref.subgraph).placements[ref.id.value].variant;
}

PreparedPtr Program::prepare(const OpContext& context, std::span<const ArrayPtr> values, KernelSet kernels,
                             ThreadPool& threads) const {
  // Held while weights are packed, so that another thread waits for them instead of packing its own.
  const std::scoped_lock lock(mutex_);
  Derived& of = derived(context.ref().subgraph);
  PreparedPtr& last = of.operators[context.ref().id.value];
  if (!last || last->kernels != kernels || !last->serves(context))
    last = std::make_shared<const PreparedOperator>(context, values, kernels,
                                                    of.placements[context.ref().id.value].variant, threads);
  return last;
}

}  // namespace flatlens

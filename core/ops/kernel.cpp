#include "core/ops/kernel.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/declared_op.h"
#include "core/tensor/mx_blocks.h"

namespace flatlens {
namespace {

bool isEmptyArray(const ArrayType& type) { return elementCount(type.shape) == 0; }

/// Kernels size their tables and loops by single axes, so an empty axis counts as 1 here.
uint64_t filledBytes(const ArrayType& type) {
  if (!isEmptyArray(type)) return elementCount(type.shape) * std::max<size_t>(elementSize(type.element), 1);
  Shape filled = type.shape;
  std::ranges::replace(filled, 0, 1);
  return filledBytes({type.element, filled});
}

const ArrayType* findPastTensorLimit(const KernelSetup& setup) {
  for (int i = 0; i < setup.outputCount(); ++i)
    if (filledBytes(setup.outputArrayType(i)) > limits::tensorBytes) return &setup.outputArrayType(i);
  for (int i = 0; i < setup.inputCount(); ++i)
    if (setup.hasInput(i) && isEmptyArray(setup.arrayType(i)) && filledBytes(setup.arrayType(i)) > limits::tensorBytes)
      return &setup.arrayType(i);
  return nullptr;
}

void requireKnownFields(const Record& record) {
  if (record.newerField) fail("field {} of its {} is newer than flatlens", *record.newerField, record.type()->name);
  for (const auto& [field, value] : record.entries()) {
    const auto* bits = std::get_if<uint64_t>(&value);
    if (bits && field->enumType && !field->enumType->find(static_cast<int64_t>(*bits)))
      fail("its option {} is {}, which is newer than flatlens", field->name, static_cast<int64_t>(*bits));
  }
}

/// What needs no kernel: MX values are held as floats, and the machine rounds whatever is written to such a tensor.
Evaluate shortCut(const KernelSetup& setup) {
  const OpSpec& spec = setup.spec();
  if ((spec.has(Trait::Quantizes) && isMx(setup.declaredOutput(0).type)) ||
      (spec.has(Trait::Dequantizes) && isMx(setup.declaredInput(0).type)))
    return [](KernelCall& call) { call.setOutput(0, call.value(0)); };
  bool givesNothing = !spec.hasEffects;
  for (int i = 0; i < setup.outputCount(); ++i) givesNothing &= isEmptyArray(setup.outputArrayType(i));
  if (!givesNothing) return {};
  return [](KernelCall& call) {
    for (int i = 0; i < call.outputCount(); ++i) call.setOutput(i, Array::zeros(call.outputArrayType(i)));
  };
}

}  // namespace

void requireKnownContent(const DeclaredOp& op) {
  requireKnownFields(op.op.options);
  requireKnownFields(op.op.rest);
  for (const auto* operands : {&op.op.inputs, &op.op.outputs})
    for (const TensorId id : *operands) {
      const Tensor* tensor = op.subgraph.tensors.find(id);
      if (!tensor) continue;
      if (tensor->rest.newerField) requireKnownFields(tensor->rest);
      requireKnownFields(tensor->sparsity);
      requireKnownQuantization(tensor->quantization);
    }
}

void requireKernelType(const OpContext& context, const KernelVariant& variant) {
  const OpSpec& spec = context.spec();
  const TypeSet types = variant.kernel ? variant.kernel->types : spec.kernel.types;
  if (!context.hasInput(spec.dataInput)) return;
  const ElementType type = context.type(spec.dataInput);
  if (!types.contains(type) && (type == ElementType::Resource || !types.contains(memoryType(type))))
    fail("the type {} is not supported here; it takes {}", type, types.text());
}

void checkKernel(const KernelSetup& setup) {
  if (shortCut(setup) || findPastTensorLimit(setup)) return;
  requireKernelType(setup, setup.variant());
  setup.kernel().prepare(setup);
}

Evaluate prepareKernel(const KernelSetup& setup, KernelSet kernels) {
  requireKnownContent({setup.model(), setup.subgraph(), setup.op()});
  if (Evaluate evaluate = shortCut(setup)) return evaluate;
  if (const ArrayType* type = findPastTensorLimit(setup))
    fail("{} {} {} bytes, past the limit of {} for one tensor", type->text(),
         isEmptyArray(*type) ? "has axes for" : "needs", filledBytes(*type), limits::tensorBytes);
  requireKernelType(setup, setup.variant());
  // The reference kernel is prepared in any case, so that both sets refuse the same.
  Evaluate reference = setup.kernel().prepare(setup);
  Evaluate fast = kernels == KernelSet::Fast ? prepareFastKernel(setup, simd::instructionSet()) : Evaluate();
  return std::move(fast ? fast : reference);
}

Evaluate prepareFastKernel(const KernelSetup& setup, std::string_view instructionSet) {
  // An empty operand takes no time, and every fast kernel can count on at least one element.
  if (!setup.kernel().fast || isEmptyArray(setup.outputArrayType())) return {};
  for (int i = 0; i < setup.inputCount(); ++i)
    if (setup.hasInput(i) && isEmptyArray(setup.arrayType(i))) return {};

  return setup.kernel().fast(setup, simd::routinesFor(instructionSet));
}

std::vector<ArrayPtr> evaluateOnce(const OpContext& context, const OutputTypes& types) {
  require(context.spec().kernel.prepare != nullptr, "flatlens has no kernel for it");
  for (int i = 0; i < context.outputCount(); ++i)
    require(!context.op().outputs[i] || !isMx(context.declaredOutput(i).type), "an MX tensor cannot be a constant");
  const KernelSetup setup(context, types);
  std::vector<ArrayPtr> outputs(types.size());
  Resources resources;
  ThreadPool threads(1);
  KernelCall call(setup, outputs, resources, threads);
  prepareKernel(setup, KernelSet::Reference)(call);
  return outputs;
}

Explanation explainElement(const KernelSetup& setup, int64_t element) {
  if (!setup.kernel().explain)
    fail("{} cannot be explained; convolutions, matrix products, pooling and element-wise operators can",
         printable(setup.op().type()));
  if (element < 0 || element >= elementCount(setup.outputShape()))
    fail("the output {} has no element {}", shapeText(setup.outputShape()), element);
  return setup.kernel().explain(setup, element);
}

}  // namespace flatlens

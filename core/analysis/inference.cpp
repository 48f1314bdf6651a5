#include "core/analysis/inference.h"

#include <set>

#include "core/model/constants.h"
#include "core/ops/declared_op.h"
#include "core/ops/kernel.h"
#include "core/tensor/ggml_blocks.h"

namespace flatlens {
namespace {

/// Shapes are worked out from short vectors in a few steps. Anything beyond that is left to a run.
constexpr int64_t largestComputedValue = 1024;
constexpr int longestComputation = 64;

bool isSmallIndexConstant(const Model& model, const Tensor& tensor) {
  constexpr size_t mostBytes = 256;
  return (tensor.type == ElementType::Int32 || tensor.type == ElementType::Int64) && model.isConstant(tensor) &&
         model.storedData(tensor).size() <= mostBytes;
}

std::string refusalOfKernel(const OpContext& context, const Inferred& inferred,
                            const KernelVariant& variant = referenceVariant) {
  if (!context.spec().kernel.prepare) return {};
  try {
    if (inferred.outputs)
      checkKernel({context, *inferred.outputs, variant});
    else
      requireKernelType(context, variant);
  } catch (const ValueNotKnown&) {
    return {};
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace

ArrayType Inference::type(TensorId tensor) const {
  const auto found = assumed_.find(tensor.value);
  return found != assumed_.end() ? found->second : model_[TensorRef{subgraph_, tensor}].arrayType();
}

OpContext Inference::gather(OperatorId id, const OpSpec& spec, Values wanted, int depth, Operands& operands) {
  const Subgraph& subgraph = model_.subgraphs[subgraph_];
  const std::vector<TensorId>& inputs = subgraph.operators[id].inputs;
  operands.types.resize(std::max(operands.types.size(), inputs.size()));
  operands.values.assign(inputs.size(), nullptr);
  operands.list.assign(inputs.size(), {});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const Tensor& tensor = subgraph.tensors[inputs[i]];
    const auto assumed = assumed_.find(inputs[i].value);
    operands.types[i].element = valueType(assumed == assumed_.end() ? tensor.type : assumed->second.element);
    operands.types[i].shape = assumed == assumed_.end() ? tensor.shape : assumed->second.shape;
    elementCount(operands.types[i].shape);
    if (wanted == Values::All || (wanted == Values::SmallIntegers && isSmallIndexConstant(model_, tensor)))
      operands.values[i] = value(inputs[i], depth);
    // A constant that an operator also writes is inferred with another type, and kernels size their reads by this one.
    if (operands.values[i]) operands.types[i] = operands.values[i]->arrayType();
    operands.list[i] = {&tensor, &operands.types[i], operands.values[i].get(), model_.isConstant(tensor)};
  }
  return {model_, {subgraph_, id}, spec, operands.list};
}

Inferred Inference::infer(OperatorId op) {
  const OpSpec& spec = opSpec(model_[OperatorRef{subgraph_, op}].type());
  if (!spec.rule) return {};
  for (const Values wanted : {Values::SmallIntegers, Values::All}) {
    try {
      return {.outputs = inferOutputs(gather(op, spec, wanted, 0, scratch_))};
    } catch (const ValueNotKnown&) {
      continue;
    } catch (const Error& error) {
      return {.refusal = error.what(), .isAboutTypes = dynamic_cast<const WrongType*>(&error) != nullptr};
    }
  }
  return {};
}

std::string Inference::kernelRefusal(OperatorId op, const Inferred& inferred, const KernelVariant& variant) const {
  const OperatorRef ref{subgraph_, op};
  return refusalOfKernel({model_, ref, opSpec(model_[ref]), scratch_.list}, inferred, variant);
}

Inferred Inference::inferWithMadeUpValues(OperatorId id) {
  const DeclaredOp op(model_, {subgraph_, id});
  std::set<std::string> refusals;
  for (const Shape& numbers : {Shape{0}, Shape{1}, op.output().shape}) {
    try {
      Operands operands;
      const OpContext context = gather(id, opSpec(op.op), Values::SmallIntegers, 0, operands);
      for (size_t i = 0; i < operands.list.size(); ++i) {
        const ArrayType& type = operands.types[i];
        if (!operands.list[i].tensor || operands.values[i] || elementCount(type.shape) > largestComputedValue) continue;
        Array madeUp = Array::zeros(type);
        if (indexTypes.contains(type.element))
          for (int64_t k = 0; k < madeUp.size() && !numbers.empty(); ++k)
            std::memcpy(madeUp.writableBytes() + k * elementSize(type.element), &numbers[k % numbers.size()],
                        sizeof(int32_t));
        operands.list[i].value = (operands.values[i] = share(madeUp)).get();
      }
      const Inferred inferred{.outputs = inferOutputs(context)};
      const std::string refusal = refusalOfKernel(context, inferred);
      return refusal.empty() ? inferred : Inferred{.refusal = refusal};
    } catch (const ValueNotKnown&) {
      return {};
    } catch (const Error& error) {
      refusals.insert(error.what());
    }
  }
  return {.refusal = refusals.size() == 1 ? *refusals.begin() : ""};
}

ArrayPtr Inference::value(TensorId tensor, int depth) {
  const Subgraph& subgraph = model_.subgraphs[subgraph_];
  const Tensor& declared = subgraph.tensors[tensor];
  try {
    if (model_.isConstant(declared)) {
      const bool replaceable = std::ranges::find(subgraph.inputs, tensor) != subgraph.inputs.end();
      const bool costly = elementCount(declared.shape) > largestComputedValue * largestComputedValue;
      return replaceable || costly ? nullptr : share(decodeConstant(model_, declared));
    }
    if (depth > longestComputation) return nullptr;
    if (const auto [known, isNew] = computed_.try_emplace(tensor); !isNew) return known->second;
    if (elementCount(type(tensor).shape) > largestComputedValue) return nullptr;
    if (!connections_) connections_.emplace(subgraph);
    const OperatorId producer = connections_->producer(tensor);
    if (!producer) return nullptr;
    const Operator& op = subgraph.operators[producer];
    const OpSpec& spec = opSpec(op.type());
    if (!spec.rule || spec.hasEffects) return nullptr;

    const bool readsOnlyShape = spec.has(Trait::ReadsOnlyShape);
    Operands operands;
    const OpContext context = gather(producer, spec, readsOnlyShape ? Values::None : Values::All, depth + 1, operands);
    for (size_t i = 0; i < op.inputs.size() && !readsOnlyShape; ++i)
      if (op.inputs[i] && !operands.values[i]) return nullptr;
    const OutputTypes types = inferOutputs(context);
    for (const ArrayType& output : types)
      if (elementCount(output.shape) > largestComputedValue) return nullptr;
    const std::vector<ArrayPtr> outputs = evaluateOnce(context, types);
    for (size_t i = 0; i < outputs.size(); ++i) computed_[op.outputs[i]] = outputs[i];
    return computed_[tensor];
  } catch (const Error&) {
    return nullptr;  // reported where the constant or the operator itself is checked
  } catch (const ValueNotKnown&) {
    return nullptr;
  }
}

}  // namespace flatlens

#include "core/rewrite/folding.h"

#include "core/model/connections.h"
#include "core/model/constants.h"
#include "core/ops/kernel.h"

namespace flatlens {

std::vector<ArrayPtr> foldedOutputs(const Model& model, OperatorRef ref, bool shapesAreFixed, bool mayGrow) {
  const Subgraph& subgraph = model.subgraphs[ref.subgraph];
  const Operator& op = model[ref];
  const OpSpec& spec = opSpec(op.type());
  const bool readsOnlyShape = shapesAreFixed && spec.has(Trait::ReadsOnlyShape);
  const auto isKnown = [&](TensorId id) {
    const Tensor* tensor = subgraph.tensors.find(id);
    return !id || (tensor && (readsOnlyShape ||
                              (model.isConstant(*tensor) && !tensor->isVariable && !contains(subgraph.inputs, id))));
  };
  if (!spec.rule || spec.hasEffects || !calledSubgraphs(op).empty() || !std::ranges::all_of(op.inputs, isKnown))
    return {};
  std::vector<ArrayType> types(op.inputs.size());
  std::vector<ArrayPtr> values(op.inputs.size());
  std::vector<Operand> operands(op.inputs.size());
  size_t storedBytes = 0;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!op.inputs[i]) continue;
    const Tensor& tensor = subgraph.tensors[op.inputs[i]];
    types[i] = tensor.arrayType();
    if (!readsOnlyShape) values[i] = share(decodeConstant(model, tensor));
    storedBytes += model.storedData(tensor).size();
    operands[i] = {&tensor, &types[i], values[i].get(), true};
  }
  const OpContext context(model, ref, spec, operands);
  std::vector<ArrayPtr> outputs = evaluateOnce(context, inferOutputs(context));
  size_t foldedBytes = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    // A file cannot tell a constant without elements from a tensor that is computed.
    if (!outputs[i] || outputs[i]->size() == 0 ||
        outputs[i]->type() != context.declaredOutput(static_cast<int>(i)).type)
      return {};
    foldedBytes += outputs[i]->bytes().size();
  }
  constexpr size_t negligibleBytes = 1024;
  return mayGrow || foldedBytes <= storedBytes + negligibleBytes ? outputs : std::vector<ArrayPtr>();
}

bool foldOperator(GraphWriter& writer, OperatorId id, bool shapesAreFixed) {
  // Weights stay as they are stored.
  if (const OpSpec& spec = opSpec(writer.graph.operators[id]);
      spec.has(Trait::Dequantizes) || spec.has(Trait::Densifies))
    return false;
  std::vector<ArrayPtr> values;
  try {
    values = foldedOutputs(writer.model, {writer.id, id}, shapesAreFixed, false);
  } catch (const Error&) {
    return false;  // a run will tell
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const TensorId output = writer.graph.operators[id].outputs[i];
    writer.setConstant(output, *values[i], Quantization(writer[output].quantization));
  }
  return !values.empty();
}

}  // namespace flatlens

#include "core/rewrite/float_twin.h"

#include "core/kernels/fused_activation.h"

namespace flatlens {
namespace {

bool hasScales(const Tensor& tensor) {
  return isInteger(tensor.type) &&
         (tensor.quantization.isAffine() || tensor.quantization.details().is("BlockwiseQuantization"));
}

/// Some exporters give sizes and axes a scale.
bool isIndexOperand(const Operator& op, size_t input, const Tensor& tensor) {
  return indexTypes.contains(tensor.type) &&
         opSpec(op).inputRole(static_cast<int>(input)).find("bias") == std::string::npos;
}

}  // namespace

int foldDecodedWeights(Model& model) { return replaceOperators(model, foldDecoder); }

bool foldDecoder(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  const OpSpec& spec = opSpec(op);
  if (!(spec.has(Trait::Dequantizes) || spec.has(Trait::Densifies)) || op.inputs.size() != 1 ||
      !writer.isConstant(op.inputs[0]))
    return false;
  const Quantization kept = writer[op.outputs[0]].quantization;
  const bool widens = writer[op.outputs[0]].type == ElementType::Float32;
  writer.setConstant(op.outputs[0], widens ? writer.reals(op.inputs[0]) : writer.value(op.inputs[0]),
                     widens ? Quantization() : kept);
  return true;
}

bool widenWeights(GraphWriter& writer, OperatorId id) {
  const Operator op = writer.graph.operators[id];
  if (op.outputs.empty() || writer[op.outputs[0]].type != ElementType::Float32 || opSpec(op).has(Trait::Dequantizes))
    return false;
  bool changed = false;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!writer.isConstant(op.inputs[i])) continue;
    const Tensor weights = writer[op.inputs[i]];
    if (!(hasScales(weights) || (weights.sparsity && isFloat(weights.type))) || isIndexOperand(op, i, weights))
      continue;
    writer.graph.operators.edit(id).inputs[i] = writer.constant(writer.reals(op.inputs[i]), {}, weights.name);
    changed = true;
  }
  if (!changed) return false;
  Operator& widened = writer.graph.operators.edit(id);
  widened.code = makeOperatorCode(op.type());
  if (widened.options && widened.options.type()->find("asymmetric_quantize_inputs"))
    widened.options.take("asymmetric_quantize_inputs");
  return true;
}

bool isQuantizedActivation(const Tensor& tensor) {
  return isQuantizedType(tensor.type) && tensor.quantization.scales.size() == 1;
}

bool hasQuantizedActivations(const Model& model) {
  for (const SubgraphId id : model.subgraphs.ids())
    for (const TensorId each : model.subgraphs[id].tensors.ids())
      if (const Tensor& tensor = model[TensorRef{id, each}]; isQuantizedActivation(tensor) && !model.isConstant(tensor))
        return true;
  return false;
}

void restoreImpliedActivation(Operator& op, const Tensor& output) {
  constexpr std::string_view field = "fused_activation_function";
  if (!isQuantizedActivation(output) || !op.options || !op.options.type()->find(field) ||
      opSpec(op).has(Trait::Joins) || opSpec(op).has(Trait::KeepsScale) || opSpec(op).category == Category::Recurrent)
    return;
  const IntegerRange range = integerRange(output.type);
  if (output.quantization.zeroPoint() != range.min || op.options.integer(field) > static_cast<int>(Activation::Relu))
    return;
  const bool endsAtSix = std::abs(output.quantization.real(static_cast<double>(range.max)) - 6) < 0.01;
  op.options.setInteger(field, static_cast<int>(endsAtSix ? Activation::Relu6 : Activation::Relu));
}

Model floatTwin(Model model) {
  foldDecodedWeights(model);
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph before = model.subgraphs[id];
    GraphWriter writer(model, id);
    for (const TensorId tensor : before.tensors.ids())
      if (isQuantizedActivation(before.tensors[tensor]) && !writer.isConstant(tensor)) {
        Tensor& widened = writer.graph.tensors.edit(tensor);
        widened.type = ElementType::Float32;
        widened.quantization = {};
        if (widened.isVariable) clearData(widened);
      }
    for (const OperatorId opId : before.order) {
      const Operator& former = before.operators[opId];
      const OpSpec& spec = opSpec(former);
      writer.followForwards(opId);
      if ((spec.has(Trait::Quantizes) || spec.has(Trait::Dequantizes)) &&
          writer[former.inputs[0]].type == ElementType::Float32 &&
          writer[former.outputs[0]].type == ElementType::Float32) {
        writer.forward(former.outputs[0], writer.graph.operators[opId].inputs[0]);
        continue;
      }
      writer.keep(opId);
      for (size_t i = 0; i < former.inputs.size(); ++i)
        if (const TensorId input = former.inputs[i];
            writer.isConstant(input) && !isIndexOperand(former, i, writer[input]) &&
            (hasScales(writer[input]) || (writer[input].sparsity && isFloat(writer[input].type))))
          writer.setConstant(input, writer.reals(input));
      const auto isChanged = [&](TensorId tensor) {
        return tensor && before.tensors[tensor].type != writer[tensor].type;
      };
      if (std::ranges::none_of(former.inputs, isChanged) && std::ranges::none_of(former.outputs, isChanged)) continue;
      Operator& op = writer.graph.operators.edit(opId);
      op.code = makeOperatorCode(op.type());
      op.intermediates.clear();
      if (!op.outputs.empty()) restoreImpliedActivation(op, before.tensors[op.outputs[0]]);
      for (const char* field : {"asymmetric_quantize_inputs", "quantized_bias_type"})
        if (op.options && op.options.type()->find(field)) op.options.take(field);
    }
    writer.finish();
  }
  return model;
}

}  // namespace flatlens

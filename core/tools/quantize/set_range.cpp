#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/recurrent/layout.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/quantize/quantize.h"
#include "core/tools/quantize/scale_groups.h"
#include "core/tools/quantize/stored_weights.h"

namespace flatlens {

void setRange(Model& model, TensorRef tensor, ValueRange range) {
  const Model before = model;
  require(isQuantizedActivation(before[tensor]) && !before.isConstant(before[tensor]), "{} is no quantized activation",
          describe(before, tensor));
  require(range.low <= 0 && range.high >= 0 && range.low < range.high && std::isfinite(range.high - range.low),
          "the range must be finite and include 0");
  const ScaleGroups groups(
      before, [&](OperatorRef op) { return sharesScale(before[op]); }, isQuantizedActivation);
  const std::vector<TensorRef> members = groups.membersWith(tensor);
  const Quantization quantization = quantizationFor(range, before[tensor].type);
  for (const SubgraphId id : before.subgraphs.ids()) {
    const auto isMember = [&](TensorId each) { return std::ranges::count(members, TensorRef{id, each}) > 0; };
    if (std::ranges::count(members, id, &TensorRef::subgraph) == 0) continue;
    GraphWriter writer(model, id);
    const std::vector<int> reads = countReads(writer.graph);
    for (const TensorRef member : members) {
      if (member.subgraph != id) continue;
      if (writer.isConstant(member.id))
        writer.setConstant(
            member.id,
            Quantizer(quantization, before[member].arrayType(), Quantizer::Of::Constants)(writer.reals(member.id)),
            quantization);
      else
        writer.graph.tensors.edit(member.id).quantization = quantization;
    }
    for (const OperatorId opId : before.subgraphs[id].order) {
      const DeclaredOp op(before, {id, opId});
      const OpSpec& spec = opSpec(op.op);
      writer.keep(opId);
      if (op.hasOutput() && isMember(op.op.outputs[0])) {
        require(!spec.fixedOutput && !spec.formAs<RecurrentForm>(), "{} fixes its range",
                describe(before, OperatorRef{id, opId}));
        if (range.low < 0) restoreImpliedActivation(writer.graph.operators.edit(opId), op.output());
      }
      const auto* layer = spec.formAs<LayerForm>();
      if (!op.hasInput(spec.dataInput) || !isMember(op.op.inputs[spec.dataInput])) continue;
      require(spec.category != Category::Recurrent, "{} reads it; calibrate the model again with `quantize`",
              describe(before, OperatorRef{id, opId}));
      if (!layer || !op.isConstant(layer->operands.bias)) continue;
      const auto [bias, scales] = quantizedBias(writer.reals(op.op.inputs[layer->operands.bias]), quantization.scale(),
                                                op.input(1).quantization, op.input(layer->operands.bias).type);
      storeInput(writer, reads, opId, layer->operands.bias, bias, scales);
    }
    writer.finish();
  }
}

}  // namespace flatlens

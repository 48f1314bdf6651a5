#include "core/tools/arena/channel_parts.h"

#include <numeric>

#include "core/ops/declared_op.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/array_parts.h"

namespace flatlens {
namespace {

bool hasOwnFixedWeights(const DeclaredOp& op, const LayerForm& form) {
  return form.convolution && form.operands.input == 0 && op.rank(1) == 4 && op.isConstant(1) && !op.input(1).sparsity &&
         isFloat(op.input(0).type) == isFloat(op.input(1).type) && (!op.hasInput(2) || op.isConstant(2));
}

bool keepsChannelsApart(const DeclaredOp& op) {
  const OpSpec& spec = opSpec(op.op);
  if (op.rank(0) != 4 || op.output().shape.size() != 4 || op.input(0).shape[3] != op.output().shape[3] ||
      op.output().quantization.isPerChannel())
    return false;
  if (const auto* layer = spec.formAs<LayerForm>()) return layer->depthwise && hasOwnFixedWeights(op, *layer);
  return spec.category == Category::Pool || (spec.has(Trait::Pads) && op.isConstant(1)) ||
         (spec.formAs<ElementwiseForm>() && op.op.inputs.size() == 1);
}

}  // namespace

bool isExpandedBlock(const Model& model, size_t first, size_t last) {
  const Subgraph& graph = model.subgraphs[model.mainSubgraph()];
  const auto at = [&](size_t position) { return DeclaredOp(model, graph, graph.operators[graph.order[position]]); };
  const auto* layer = opSpec(at(first).op).formAs<LayerForm>();
  if (last == first || !layer || layer->depthwise || !hasOwnFixedWeights(at(first), *layer) ||
      at(first).input(0).shape.back() != at(first).input(1).shape.back())
    return false;
  for (size_t position = first + 1; position <= last; ++position)
    if (!keepsChannelsApart(at(position)) || at(position).op.inputs[0] != at(position - 1).op.outputs[0]) return false;
  return true;
}

void writeChannelParts(GraphWriter& writer, size_t first, size_t last, int parts) {
  const TensorId result = writer.graph.operators[writer.graph.order[last]].outputs[0];
  const int32_t channels = writer[result].shape[3];
  std::vector<TensorId> pieces;
  for (int part = 0; part < parts; ++part) {
    std::vector<int32_t> indices((part + 1) * channels / parts - part * channels / parts);
    std::iota(indices.begin(), indices.end(), part * channels / parts);
    TensorId value;
    for (size_t position = first; position <= last; ++position) {
      Operator op = writer.graph.operators[writer.graph.order[position]];
      if (value) op.inputs[0] = value;
      const auto* layer = opSpec(op).formAs<LayerForm>();
      for (size_t i = 1; layer && i < op.inputs.size() && op.inputs[i]; ++i)
        op.inputs[i] =
            writer.constant(takenAlong(writer.value(op.inputs[i]), i == 1 && layer->depthwise ? 3 : 0, indices),
                            takenAlong(writer[op.inputs[i]].quantization, indices));
      Tensor& tensor = writer.graph.tensors.edit(value = op.outputs[0] = writer.like(op.outputs[0], {}));
      tensor.shape[3] = toDimension(indices.size());
      tensor.shapeSignature.clear();
      writer.append(std::move(op));
    }
    pieces.push_back(value);
  }
  writer.joined(pieces, 3, result);
}

}  // namespace flatlens

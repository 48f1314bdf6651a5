#include "core/tools/edit/resize/folded_batch.h"

#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/rewrite/graph_writer.h"

namespace flatlens {
namespace {

bool startsWithOne(const Shape& shape) { return shape.size() > 1 && shape[0] == 1; }

bool reduceEachItem(GraphWriter& writer, Operator op) {
  if (opSpec(op).category != Category::Reduce || opSpec(op).inputRole(1) != "axes") return false;
  const int32_t rank = toDimension(std::ssize(writer[op.inputs[0]].shape));
  if (!startsWithOne(writer[op.inputs[0]].shape) || !writer.isConstant(op.inputs[1])) return false;
  const std::vector<int64_t> axes = writer.value(op.inputs[1]).integers();
  std::vector<int32_t> others;
  for (const int64_t axis : axes)
    if (axis % rank != 0) others.push_back(static_cast<int32_t>(axis));
  if (others.empty() || others.size() == axes.size()) return false;

  const TensorId result = op.outputs[0];
  const Shape shape = writer[result].shape;
  op.inputs[1] = writer.integers(others);
  if (std::ssize(shape) < rank) {
    op.outputs[0] = writer.like(result, "/items");
    Shape& apart = writer.graph.tensors.edit(op.outputs[0]).shape;
    apart.insert(apart.begin(), 1);
  }
  writer.append(op);
  if (op.outputs[0] != result) writer.reshaped(op.outputs[0], shape, result);
  return true;
}

bool broadcastAtFullRank(GraphWriter& writer, Operator op) {
  const Shape whole = writer[op.outputs[0]].shape;
  if (!opSpec(op).formAs<ElementwiseForm>() || !startsWithOne(whole)) return false;
  bool changed = false;
  for (TensorId& input : op.inputs) {
    Shape shape = writer[input].shape;
    if (writer.isConstant(input) || shape.empty() || shape.size() >= whole.size()) continue;
    shape.insert(shape.begin(), whole.size() - shape.size(), 1);
    input = writer.reshaped(input, shape);
    changed = true;
  }
  if (changed) writer.append(op);
  return changed;
}

}  // namespace

bool unfoldBatch(Model& model, SubgraphId entry) {
  const Subgraph& graph = model.subgraphs[entry];
  if (!std::ranges::all_of(graph.outputs, [&](TensorId id) { return startsWithOne(graph.tensors[id].shape); }))
    return false;
  return replaceOperators(model, [entry](GraphWriter& writer, OperatorId, const Operator& op) {
           const auto isFixed = [&](TensorId id) {
             return writer.graph.tensors.find(id) && std::ranges::count(writer[id].shapeSignature, -1) == 0;
           };
           return writer.id == entry && op.inputs.size() == 2 && op.outputs.size() == 1 && isFixed(op.outputs[0]) &&
                  std::ranges::all_of(op.inputs, isFixed) &&
                  (reduceEachItem(writer, op) || broadcastAtFullRank(writer, op));
         }) > 0;
}

}  // namespace flatlens

#include "core/analysis/settled_shapes.h"

#include "core/analysis/inference.h"

namespace flatlens {
namespace {

bool lacksShape(const Tensor& tensor) { return tensor.shape.empty() && !tensor.hasRank; }

std::optional<Shape> shapeByRule(const Model& model, TensorRef output) {
  const Subgraph& subgraph = model.subgraphs[output.subgraph];
  for (const OperatorId id : std::vector(subgraph.order.rbegin(), subgraph.order.rend())) {
    const Operator& op = subgraph.operators[id];
    const size_t position = std::ranges::find(op.outputs, output.id) - op.outputs.begin();
    if (position == op.outputs.size()) continue;
    for (const TensorId input : op.inputs)
      if (const Tensor* tensor = subgraph.tensors.find(input);
          tensor && !model.isConstant(*tensor) &&
          (lacksShape(*tensor) || std::ranges::count(tensor->shapeSignature, -1) > 0))
        return std::nullopt;
    const Inferred inferred = Inference(model, output.subgraph).infer(id);
    return inferred.outputs ? std::optional(inferred.outputs->at(position).shape) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

ModelPtr withSettledShapes(const ModelPtr& model, const std::function<ArrayPtr(TensorRef)>& computed) {
  constexpr size_t mostOutputs = 64;
  if (!model->dialect().declaresShapes) return model;
  std::shared_ptr<Model> settled;
  const auto settle = [&](TensorRef ref, const Shape& shape) {
    if (shape.empty() || (shape == (*model)[ref].shape && (*model)[ref].shapeSignature.empty())) return;
    if (!settled) settled = std::make_shared<Model>(*model);
    settled->edit(ref).shape = shape;
    settled->edit(ref).shapeSignature.clear();
  };
  for (const SubgraphId id : model->subgraphs.ids()) {
    const Subgraph& subgraph = model->subgraphs[id];
    for (const TensorId output : std::span(subgraph.outputs).first(std::min(subgraph.outputs.size(), mostOutputs)))
      if (const Tensor* tensor = subgraph.tensors.find(output); tensor && lacksShape(*tensor))
        if (const std::optional<Shape> shape = shapeByRule(*model, {id, output})) settle({id, output}, *shape);
    for (const TensorId tensor : computed ? subgraph.tensors.ids() : std::vector<TensorId>())
      if (lacksShape(subgraph.tensors[tensor]) || std::ranges::count(subgraph.tensors[tensor].shapeSignature, -1) > 0)
        if (const ArrayPtr value = computed({id, tensor})) settle({id, tensor}, value->shape());
  }
  return settled ? settled : model;
}

}  // namespace flatlens

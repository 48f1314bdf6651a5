#include "views/graph/dataflow.h"

#include "core/model/graph_nodes.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

std::vector<bool> membership(const Subgraph& subgraph, const std::vector<TensorId>& tensors) {
  std::vector<bool> members(subgraph.tensors.idLimit());
  for (const TensorId id : tensors)
    if (subgraph.tensors.find(id)) members[id.value] = true;
  return members;
}

}  // namespace

Dataflow::Dataflow(ModelPtr model, SubgraphId id, bool foldConstants)
    : model_(std::move(model)),
      id_(id),
      subgraph_(model_->subgraphs[id]),
      connections_(subgraph_),
      isInput_(membership(subgraph_, subgraph_.inputs)),
      folded_(subgraph_.operators.idLimit()) {
  if (!foldConstants) return;
  const std::vector<bool> isOutput = membership(subgraph_, subgraph_.outputs);
  for (const OperatorId op : subgraph_.order) folded_[op.value] = canFold(subgraph_.operators[op], isOutput);
}

bool Dataflow::canFold(const Operator& op, const std::vector<bool>& isOutput) const {
  bool isDetermined = false, isRead = false;
  for (const TensorId input : op.inputs) {
    if (!input) continue;
    const Tensor* tensor = subgraph_.tensors.find(input);
    if (!tensor || tensor->isVariable || travels(input)) return false;
    if (!model_->isConstant(*tensor) && !connections_.producer(input)) return false;
    isDetermined = true;
  }
  for (const TensorId output : op.outputs) {
    const Tensor* tensor = subgraph_.tensors.find(output);
    if (!tensor || isOutput[output.value] || isControlTensor(*tensor)) return false;
    isDetermined = isDetermined || (model_->dialect().hasSourceNodes && model_->isConstant(*tensor));
    if (&subgraph_.operators[connections_.producer(output)] != &op) return false;
    isRead = isRead || !connections_.consumers(output).empty();
  }
  const OpSpec& spec = opSpec(op.type());
  return isDetermined && isRead && !spec.hasEffects && spec.category != Category::Custom && calledSubgraphs(op).empty();
}

bool Dataflow::travels(TensorId tensor) const {
  if (const OperatorId producer = connections_.producer(tensor)) return !folded_[producer.value];
  return static_cast<size_t>(tensor.value) < isInput_.size() && isInput_[tensor.value];
}

TensorId Dataflow::storedForm(TensorId tensor) const {
  while (isFolded(connections_.producer(tensor))) {
    const Operator& op = subgraph_.operators[connections_.producer(tensor)];
    const OpSpec& spec = opSpec(op);
    const bool converts = spec.has(Trait::Dequantizes) || spec.has(Trait::Densifies) || spec.has(Trait::Forwards);
    if (!converts || op.inputs.empty() || !op.inputs.front()) break;
    tensor = op.inputs.front();
  }
  return tensor;
}

}  // namespace flatlens

#include "core/model/connections.h"

namespace flatlens {

Connections::Connections(const Subgraph& subgraph)
    : producers_(subgraph.tensors.idLimit()), consumers_(subgraph.tensors.idLimit()) {
  for (const OperatorId id : subgraph.order) {
    const Operator& op = subgraph.operators[id];
    for (const TensorId input : op.inputs) {
      if (!subgraph.tensors.find(input)) continue;
      std::vector<OperatorId>& readers = consumers_[input.value];
      if (readers.empty() || readers.back() != id) readers.push_back(id);
    }
    for (const TensorId output : op.outputs)
      if (subgraph.tensors.find(output) && !producers_[output.value]) producers_[output.value] = id;
  }
}

OperatorId Connections::producer(TensorId tensor) const {
  return static_cast<size_t>(tensor.value) < producers_.size() ? producers_[tensor.value] : OperatorId();
}

std::span<const OperatorId> Connections::consumers(TensorId tensor) const {
  if (static_cast<size_t>(tensor.value) >= consumers_.size()) return {};
  return consumers_[tensor.value];
}

std::vector<SubgraphCall> calledSubgraphs(const Operator& op) {
  std::vector<SubgraphCall> calls;
  if (!op.options) return calls;
  for (const Field& field : op.options.type()->fields) {
    if (field.referent != Referent::Subgraph) continue;
    const std::string role = field.name.substr(0, field.name.find('_'));
    if (field.kind == FieldKind::Scalar) {
      calls.push_back({role, SubgraphId(op.options.integer(field.name))});
      continue;
    }
    const std::vector<int64_t> targets = op.options.integers(field.name);
    for (size_t i = 0; i < targets.size(); ++i)
      calls.push_back({fmt::format("{} {}", role, i), SubgraphId(targets[i])});
  }
  return calls;
}

std::vector<TensorId> quantizationTensors(const Tensor& tensor) {
  std::vector<TensorId> tensors;
  const Record& details = tensor.quantization.details();
  if (!details) return tensors;
  for (const Field& field : details.type()->fields)
    if (field.referent == Referent::Tensor)
      if (const TensorId id(details.integer(field.name)); id) tensors.push_back(id);
  return tensors;
}

}  // namespace flatlens

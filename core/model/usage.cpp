#include "core/model/usage.h"

#include "core/model/connections.h"

namespace flatlens {

std::vector<bool> usedTensors(const Subgraph& subgraph) {
  std::vector<bool> used(subgraph.tensors.idLimit());
  const auto mark = [&](const std::vector<TensorId>& tensors) {
    for (const TensorId id : tensors)
      if (subgraph.tensors.find(id)) used[id.value] = true;
  };
  mark(subgraph.inputs);
  mark(subgraph.outputs);
  for (const OperatorId id : subgraph.order) {
    const Operator& op = subgraph.operators[id];
    mark(op.inputs);
    mark(op.outputs);
    mark(op.intermediates);
  }
  for (const TensorId id : subgraph.tensors.ids())
    if (used[id.value]) mark(quantizationTensors(subgraph.tensors[id]));
  return used;
}

std::vector<bool> usedBuffers(const Model& model) {
  std::vector<bool> used(model.buffers.idLimit());
  const auto mark = [&](BufferId id) {
    if (model.buffers.find(id)) used[id.value] = true;
  };
  for (const SubgraphId subgraph : model.subgraphs.ids()) {
    const EntityTable<Tensor>& tensors = model.subgraphs[subgraph].tensors;
    for (const TensorId id : tensors.ids()) mark(tensors[id].buffer);
  }
  for (const Metadata& entry : model.metadata) mark(entry.buffer);
  std::ranges::for_each(model.metadataBuffers, mark);
  return used;
}

}  // namespace flatlens

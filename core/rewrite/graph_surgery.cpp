#include "core/rewrite/graph_surgery.h"

#include "core/analysis/data_flow.h"
#include "core/formats/model_file.h"
#include "core/model/connections.h"
#include "core/model/declared_size.h"
#include "core/model/usage.h"
#include "core/ops/cost.h"

namespace flatlens {

std::string TensorNames::unique(const std::string& wanted) {
  if (wanted.empty()) return wanted;
  if (taken_.empty())
    for (const SubgraphId subgraph : model_.subgraphs.ids())
      for (const TensorId id : model_.subgraphs[subgraph].tensors.ids()) taken_[model_[TensorRef{subgraph, id}].name];
  std::string name = wanted;
  while (!taken_.emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++taken_[wanted]);
  return name;
}

Tensor computedLike(const Tensor& tensor, std::string name) {
  return {.name = std::move(name),
          .type = tensor.type,
          .shape = tensor.shape,
          .shapeSignature = tensor.shapeSignature,
          .hasRank = tensor.hasRank,
          .quantization = tensor.quantization};
}

BufferId addBuffer(Model& model, Bytes data) {
  // Runtimes never read the first buffer.
  if (model.buffers.size() == 0) model.buffers.add({});
  return model.buffers.add({.data = std::move(data)});
}

void clearData(Tensor& tensor) {
  tensor.buffer = {};
  tensor.sparsity = {};
  for (const std::string_view field : {"external_buffer", "compression_type"}) tensor.rest.take(field);
}

OperatorId addOperator(Subgraph& subgraph, Operator op, size_t position) {
  const OperatorId id = subgraph.operators.add(std::move(op));
  subgraph.order.insert(subgraph.order.begin() + std::min(position, subgraph.order.size()), id);
  return id;
}

size_t positionOf(const Subgraph& subgraph, OperatorId op) {
  return std::ranges::find(subgraph.order, op) - subgraph.order.begin();
}

void removeOperators(Subgraph& subgraph, const std::set<OperatorId>& ops) {
  std::vector<TensorId> operands;
  for (const OperatorId id : ops) {
    const Operator& op = subgraph.operators[id];
    for (const auto* list : {&op.inputs, &op.outputs, &op.intermediates})
      operands.insert(operands.end(), list->begin(), list->end());
    subgraph.operators.remove(id);
  }
  std::erase_if(subgraph.order, [&](OperatorId id) { return !subgraph.operators.find(id); });
  removeIfUnused(subgraph, operands);
}

void removeIfUnused(Subgraph& subgraph, const std::vector<TensorId>& tensors) {
  const std::vector<bool> used = usedTensors(subgraph);
  for (std::vector<TensorId> pending = tensors; !pending.empty();) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (!subgraph.tensors.find(id) || used[id.value]) continue;
    std::ranges::copy(quantizationTensors(subgraph.tensors[id]), std::back_inserter(pending));
    subgraph.tensors.remove(id);
  }
}

void redirectReaders(Subgraph& subgraph, TensorId from, TensorId to) {
  for (const OperatorId id : subgraph.order)
    if (contains(subgraph.operators[id].inputs, from))
      std::ranges::replace(subgraph.operators.edit(id).inputs, from, to);
}

void redirectCalls(Operator& op, const std::map<SubgraphId, SubgraphId>& moves) {
  if (!op.options) return;
  const auto moved = [&](int64_t id) -> int64_t {
    const auto found = moves.find(SubgraphId(id));
    return found == moves.end() ? id : found->second.value;
  };
  for (const Field& field : op.options.type()->fields) {
    if (field.referent != Referent::Subgraph) continue;
    if (field.kind == FieldKind::Scalar) {
      op.options.setInteger(field.name, moved(op.options.integer(field.name)));
    } else if (op.options.stored(field)) {
      std::vector<int64_t> ids = op.options.integers(field.name);
      std::ranges::transform(ids, ids.begin(), moved);
      op.options.setIntegers(field.name, ids);
    }
  }
}

void removeDeadOperators(Model& model, SubgraphId id) {
  const std::vector<bool> live = liveOperators(model, id);
  std::set<OperatorId> dead;
  for (const OperatorId op : model.subgraphs[id].order)
    if (!live[op.value]) dead.insert(op);
  if (!dead.empty()) removeOperators(model.subgraphs.edit(id), dead);
}

std::vector<int> countReads(const Subgraph& subgraph) {
  std::vector<int> reads(subgraph.tensors.idLimit());
  const auto count = [&](const std::vector<TensorId>& tensors) {
    for (const TensorId tensor : tensors)
      if (subgraph.tensors.find(tensor)) ++reads[tensor.value];
  };
  for (const OperatorId op : subgraph.order) count(subgraph.operators[op].inputs);
  count(subgraph.outputs);
  return reads;
}

int64_t totalMultiplyAccumulates(const Model& model) {
  int64_t total = 0;
  for (const SubgraphId id : model.subgraphs.ids())
    for (const OperatorId op : model.subgraphs[id].order)
      total = cappedSum(total, declaredMultiplyAccumulates(model, {id, op}));
  return total;
}

int64_t savedBytes(Model model) {
  const std::vector<bool> used = usedBuffers(model);
  for (const BufferId id : model.buffers.ids())
    if (id.value != 0 && !used[id.value]) model.buffers.remove(id);
  int64_t bytes = 0;
  for (const Bytes& piece : serializeModel(model)) bytes += static_cast<int64_t>(piece.size());
  return bytes;
}

}  // namespace flatlens

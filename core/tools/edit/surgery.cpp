#include "core/tools/edit/surgery.h"

#include "core/analysis/data_flow.h"
#include "core/analysis/propagation.h"
#include "core/model/constants.h"
#include "core/model/usage.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

/// Runtimes refuse a DENSIFY whose input is dense.
void bypassDensify(Editing& editing, TensorRef ref) {
  Subgraph& subgraph = editing.model.subgraphs.edit(ref.subgraph);
  for (const OperatorId id : std::vector(subgraph.order)) {
    const Operator op = subgraph.operators[id];
    if (!opSpec(op).has(Trait::Densifies) || !contains(op.inputs, ref.id) || op.outputs.size() != 1) continue;
    redirectReaders(subgraph, op.outputs[0], ref.id);
    replacePort(editing, {ref.subgraph, op.outputs[0]}, ref.id, PortSide::Outputs);
    removeOperators(subgraph, {id});
  }
}

}  // namespace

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

void setConstant(Editing& editing, TensorRef ref, const Array& value) {
  Model& model = editing.model;
  const Buffer* former = model.buffers.find(model[ref].buffer);
  const bool outside = former && (former->outside || former->external);
  const BufferId buffer = addBuffer(model, encodeConstant(value));
  model.buffers.edit(buffer).outside = outside;
  Tensor& tensor = model.edit(ref);
  const bool wasSparse = static_cast<bool>(tensor.sparsity);
  clearData(tensor);
  tensor.buffer = buffer;
  tensor.type = value.type();
  if (tensor.shape != value.shape()) declareShape(tensor, value.shape());
  if (!wasSparse) return;
  editing.note(ref, "it is now stored densely");
  bypassDensify(editing, ref);
}

ConstantInputs::Wiring::Wiring(const Subgraph& subgraph) : positions(subgraph.operators.idLimit()) {
  for (const TensorId output : subgraph.outputs) ++uses[output.value];
  for (size_t position = 0; position < subgraph.order.size(); ++position) {
    positions[subgraph.order[position].value] = position;
    for (const TensorId input : subgraph.operators[subgraph.order[position]].inputs) ++uses[input.value];
  }
}

void ConstantInputs::replace(OperatorRef ref, size_t input, const Array& value) {
  Subgraph& subgraph = editing_.model.subgraphs.edit(ref.subgraph);
  Wiring& wiring = wirings_.try_emplace(ref.subgraph, subgraph).first->second;
  TensorId id = subgraph.operators[ref.id].inputs[input];
  if (int& uses = wiring.uses[id.value]; uses > 1) {
    --uses;
    const Tensor& shared = subgraph.tensors[id];
    const auto reader = std::to_string(wiring.positions[ref.id.value]);
    id = subgraph.tensors.add(computedLike(shared, shared.name.empty() ? "" : shared.name + "/for_op_" + reader));
    subgraph.operators.edit(ref.id).inputs[input] = id;
  }
  setConstant(editing_, {ref.subgraph, id}, value);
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

void replacePort(Editing& editing, TensorRef from, TensorId to, PortSide side) {
  if (contains(portsOf(editing.model.subgraphs[from.subgraph], side), from.id))
    replacePorts(editing, from.subgraph, {{from.id, to}}, side);
}

void replacePorts(Editing& editing, SubgraphId subgraph, const std::map<TensorId, TensorId>& moves, PortSide side) {
  const auto move = [&](TensorId& id) {
    if (const auto found = moves.find(id); found != moves.end()) id = found->second;
  };
  std::ranges::for_each(portsOf(editing.model.subgraphs.edit(subgraph), side), move);
  for (const auto& [from, to] : moves) editing.predecessors[{subgraph, to}] = from;
  for (Signature& signature : editing.model.signatures)
    if (signature.subgraph == subgraph)
      std::ranges::for_each(entriesOf(signature, side), move, &SignatureEntry::tensor);
}

void cutSources(Model& model, SubgraphId id, const std::set<TensorId>& tensors) {
  Subgraph& subgraph = model.subgraphs.edit(id);
  for (const TensorId tensor : tensors)
    if (hasInitialValue(model, subgraph.tensors[tensor])) clearData(subgraph.tensors.edit(tensor));
  TensorNames names(model);
  for (const OperatorId op : subgraph.order) {
    for (size_t i = 0; i < subgraph.operators[op].outputs.size(); ++i) {
      const TensorId output = subgraph.operators[op].outputs[i];
      if (!tensors.contains(output)) continue;
      const Tensor& tensor = subgraph.tensors[output];
      subgraph.operators.edit(op).outputs[i] =
          subgraph.tensors.add(computedLike(tensor, names.unique(tensor.name + "/unused")));
    }
  }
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

}  // namespace flatlens

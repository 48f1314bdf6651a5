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

}  // namespace flatlens

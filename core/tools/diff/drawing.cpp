#include "core/tools/diff/drawing.h"

#include "core/model/connections.h"
#include "core/model/graph_nodes.h"
#include "core/ops/op_spec.h"
#include "core/tools/diff/matching.h"

namespace flatlens {

DiffDrawing::DiffDrawing(const Comparison& comparison, Both<SubgraphId> subgraphs, const DrawingOptions& options)
    : subgraphs_(subgraphs), base_(options.only.value_or(subgraphs[SideB] ? SideB : SideA)) {
  Model model = comparison.model(base_);
  Subgraph graph = copyBase(comparison);
  if (!options.only && subgraphs[SideA] && subgraphs[SideB]) addWhatWasRemoved(comparison, model, graph);
  markChanges(comparison, graph, options.ignored);
  markPorts(comparison, graph, options.ignored);
  if (options.collapseUnchanged) collapse(model, graph, options);
  model.subgraphs.edit(subgraph()) = std::move(graph);
  model_ = std::make_shared<const Model>(std::move(model));
}

/// Into tables of its own, since copies of a table draw on one supply of ids. Entities keep theirs.
Subgraph DiffDrawing::copyBase(const Comparison& comparison) {
  const SubgraphMatch* match = comparison.matching.find(base_, subgraph());
  const Subgraph& base = comparison.model(base_).subgraphs[subgraph()];
  const Side other = opposite(base_);
  Subgraph graph{.name = base.name, .order = base.order, .inputs = base.inputs, .outputs = base.outputs};
  tensorOrigins_.resize(base.tensors.idLimit());
  for (size_t i = 0; i < base.tensors.idLimit(); ++i) {
    const Tensor* tensor = base.tensors.find(TensorId(i));
    const TensorId id = graph.tensors.add(tensor ? *tensor : Tensor());
    if (!tensor) {
      graph.tensors.remove(id);
      continue;
    }
    tensorOrigins_[i][base_] = drawnTensors_[base_][id] = id;
    if (const TensorId partner = match ? match->tensors.partner(base_, id) : TensorId()) {
      tensorOrigins_[i][other] = partner;
      drawnTensors_[other][partner] = id;
    }
  }
  operators_.resize(base.operators.idLimit());
  for (size_t i = 0; i < base.operators.idLimit(); ++i) {
    const Operator* op = base.operators.find(OperatorId(i));
    const OperatorId id = graph.operators.add(op ? *op : Operator());
    if (!op) {
      graph.operators.remove(id);
      continue;
    }
    operators_[i].origin[base_] = drawnOperators_[base_][id] = id;
    if (const OperatorId partner = match ? match->operators.partner(base_, id) : OperatorId()) {
      operators_[i].origin[other] = partner;
      drawnOperators_[other][partner] = id;
    } else {
      operators_[i].status = base_ == SideB ? OperatorStatus::Added : OperatorStatus::Removed;
    }
  }
  return graph;
}

void DiffDrawing::addWhatWasRemoved(const Comparison& comparison, Model& model, Subgraph& graph) {
  const SubgraphMatch& match = *comparison.matching.find(SideB, subgraph());
  const Model& modelA = comparison.model(SideA);
  const Subgraph& a = modelA.subgraphs[subgraphs_[SideA]];
  const Connections connections(a);
  // The card that reads such weights would take this operator in, and look removed itself.
  const auto decodesWeights = [&](OperatorId id) {
    const Operator* op = a.operators.find(id);
    const Tensor* data = op && op->inputs.size() == 1 ? a.tensors.find(op->inputs[0]) : nullptr;
    return data && modelA.isConstant(*data) && opSpec(*op).has(Trait::Dequantizes) && !comparison.quantization.empty();
  };
  // What a removed operator computes is drawn apart, even where another now computes its partner.
  std::map<TensorId, TensorId> apart;
  for (const TensorId id : a.tensors.ids()) {
    const OperatorId producer = connections.producer(id);
    const TensorId partner = match.tensors.partner(SideA, id);
    if (partner && (!producer || match.operators.partner(SideA, producer))) continue;
    if (decodesWeights(producer)) continue;
    Tensor tensor = a.tensors[id];
    tensor.buffer = modelA.isConstant(tensor) ? model.buffers.add(modelA.buffers[tensor.buffer]) : BufferId();
    apart[id] = graph.tensors.add(std::move(tensor));
    drawnTensors_[SideA].emplace(id, apart[id]);
    tensorOrigins_.push_back({id, partner});
  }
  const auto appendApart = [&](std::vector<TensorId>& to, const std::vector<TensorId>& inA) {
    for (const TensorId id : inA)
      if (apart.contains(id) && !modelA.isConstant(a.tensors[id])) to.push_back(apart[id]);
  };
  appendApart(graph.inputs, a.inputs);
  appendApart(graph.outputs, a.outputs);

  graph.order.clear();
  for (const auto [side, id] : mergedOrder({&a, &comparison.model(SideB).subgraphs[subgraph()]}, match)) {
    if (side == SideB) {
      graph.order.push_back(id);
      if (const Operator* partner = a.operators.find(match.operators.partner(SideB, id))) {
        appendApart(graph.operators.edit(id).inputs, partner->inputs);
        appendApart(graph.operators.edit(id).outputs, partner->outputs);
      }
      continue;
    }
    if (decodesWeights(id)) continue;
    Operator op = a.operators[id];
    op.code = std::make_shared<const OperatorCode>(
        OperatorCode{.builtin = drawnOnlyCode, .custom = fmt::format("A {}", id.value), .type = op.type()});
    for (std::vector<TensorId>* tensors : {&op.inputs, &op.outputs, &op.intermediates})
      for (TensorId& tensor : *tensors)
        tensor = apart.contains(tensor) ? apart[tensor] : match.tensors.partner(SideA, tensor);
    graph.order.push_back(drawnOperators_[SideA][id] = graph.operators.add(std::move(op)));
    operators_.push_back({{id, OperatorId()}, OperatorStatus::Removed});
  }
}

void DiffDrawing::markChanges(const Comparison& comparison, const Subgraph& graph, ChangeKinds ignored) {
  const auto mark = [&](OperatorId id) {
    if (operators_[id.value].status == OperatorStatus::Same) operators_[id.value].status = OperatorStatus::Changed;
  };
  for (const Change& change : comparison.changes) {
    if (ignored[static_cast<size_t>(change.kind)] || !change.routine.empty()) continue;
    const EntityRef entity = drawn(change.where);
    if (const auto* op = std::get_if<OperatorRef>(&entity)) mark(op->id);
    if (const auto* tensor = std::get_if<TensorRef>(&entity)) changedTensors_.insert(tensor->id);
  }
  // A tensor's change shows on the operator that computes it, or else on those that read it.
  const Connections connections(graph);
  for (const TensorId tensor : changedTensors_) {
    if (const OperatorId producer = connections.producer(tensor))
      mark(producer);
    else
      std::ranges::for_each(connections.consumers(tensor), mark);
  }
}

void DiffDrawing::markPorts(const Comparison& comparison, const Subgraph& graph, ChangeKinds ignored) {
  const SubgraphMatch* match = comparison.matching.find(base_, subgraph());
  if (!match) return;
  const Subgraph& base = comparison.model(base_).subgraphs[subgraph()];
  const auto mark = [&](std::vector<TensorId> Subgraph::*ports, const Pairing<PortId>& pairing) {
    for (size_t i = 0; i < (graph.*ports).size(); ++i) {
      const TensorId tensor = (graph.*ports)[i];
      OperatorStatus status = changedTensors_.contains(tensor) ? OperatorStatus::Changed : OperatorStatus::Same;
      if (i >= (base.*ports).size()) {
        status = OperatorStatus::Removed;
      } else if (!ignored[static_cast<size_t>(ChangeKind::Interface)]) {
        const PortId partner = pairing.partner(base_, PortId(i));
        if (!partner)
          status = base_ == SideB ? OperatorStatus::Added : OperatorStatus::Removed;
        else if (partner != PortId(i))
          status = OperatorStatus::Changed;
      }
      // A tensor may be several ports, which then share one mark.
      if (OperatorStatus& kept = ports_.try_emplace(tensor, status).first->second; kept != status)
        kept = OperatorStatus::Changed;
    }
  };
  mark(&Subgraph::inputs, match->inputs);
  mark(&Subgraph::outputs, match->outputs);
  // So that collapsing keeps them in view.
  for (const auto& [tensor, status] : ports_)
    if (status != OperatorStatus::Same) changedTensors_.insert(tensor);
}

void DiffDrawing::collapse(const Model& model, Subgraph& graph, const DrawingOptions& options) {
  std::set<OperatorId> marked, kept;
  for (const OperatorId id : graph.order) {
    if (operators_[id.value].status != OperatorStatus::Same) marked.insert(id);
    if (options.keptOpen.contains(operators_[id.value].origin)) kept.insert(id);
  }
  const auto stretches = collapseStretches(model, graph, marked, kept, changedTensors_);
  operators_.resize(graph.operators.idLimit());
  for (const auto& [stretch, members] : stretches)
    for (const OperatorId member : members) {
      const Both<OperatorId> origin = operators_[member.value].origin;
      operators_[stretch.value].stretch.push_back(origin);
      for (const Side side : bothSides) drawnOperators_[side][origin[side]] = stretch;
    }
}

Both<EntityRef> DiffDrawing::origin(const EntityRef& drawn) const {
  Both<EntityRef> entities;
  const auto* op = std::get_if<OperatorRef>(&drawn);
  const auto* tensor = std::get_if<TensorRef>(&drawn);
  for (const Side side : bothSides) {
    if (op && static_cast<size_t>(op->id.value) < operators_.size())
      if (const OperatorId id = operators_[op->id.value].origin[side])
        entities[side] = OperatorRef{subgraphs_[side], id};
    if (tensor && static_cast<size_t>(tensor->id.value) < tensorOrigins_.size())
      if (const TensorId id = tensorOrigins_[tensor->id.value][side]) entities[side] = TensorRef{subgraphs_[side], id};
  }
  return entities;
}

EntityRef DiffDrawing::drawn(const Both<EntityRef>& origin) const {
  for (const Side side : {base_, opposite(base_)}) {
    if (owningSubgraph(origin[side]) != subgraphs_[side]) continue;
    if (const auto* op = std::get_if<OperatorRef>(&origin[side]); op && drawnOperators_[side].contains(op->id))
      return OperatorRef{subgraph(), drawnOperators_[side].at(op->id)};
    if (const auto* tensor = std::get_if<TensorRef>(&origin[side]); tensor && drawnTensors_[side].contains(tensor->id))
      return TensorRef{subgraph(), drawnTensors_[side].at(tensor->id)};
  }
  return {};
}

std::vector<Both<SubgraphId>> subgraphPairs(const Comparison& comparison) {
  std::vector<Both<SubgraphId>> pairs;
  for (const SubgraphId id : comparison.model(SideB).subgraphs.ids())
    pairs.push_back({comparison.matching.partner(SideB, id), id});
  for (const SubgraphId id : comparison.model(SideA).subgraphs.ids())
    if (!comparison.matching.find(SideA, id)) pairs.push_back({id, SubgraphId()});
  return pairs;
}

}  // namespace flatlens

#include "core/diff/drawing.h"

#include "core/diff/merged_order.h"

namespace flatlens {
namespace {

constexpr size_t shortestStretch = 3;

/// One operator that reads and writes what the list does, seen from outside. `lastReads` is by tensor id.
Operator stretchOperator(std::span<const Operator> list, size_t end, const std::vector<size_t>& lastReads,
                         const Model& model, const Subgraph& graph) {
  Operator stretch{.code = std::make_shared<const OperatorCode>(
                       OperatorCode{.builtin = -1, .type = fmt::format("{} unchanged operators", list.size())})};
  std::set<TensorId> seen;
  for (const Operator& op : list) {
    for (const TensorId input : op.inputs)
      if (const Tensor* tensor = graph.tensors.find(input);
          tensor && !model.isConstant(*tensor) && !tensor->isVariable && seen.insert(input).second)
        stretch.inputs.push_back(input);
    for (const TensorId output : op.outputs)
      if (graph.tensors.find(output) && seen.insert(output).second && lastReads[output.value] >= end)
        stretch.outputs.push_back(output);
  }
  return stretch;
}

}  // namespace

DiffDrawing::DiffDrawing(const Comparison& comparison, Both<SubgraphId> subgraphs, const DrawingOptions& options)
    : subgraphs_(subgraphs), base_(options.only.value_or(subgraphs[SideB] ? SideB : SideA)) {
  const bool merged = !options.only && subgraphs[SideA] && subgraphs[SideB];
  Model model = comparison.model(base_);
  const Subgraph& base = comparison.model(base_).subgraphs[subgraph()];
  Subgraph graph{.name = base.name, .inputs = base.inputs, .outputs = base.outputs};
  addTensors(comparison, model, graph, merged);
  std::vector<Operator> list = listOperators(comparison, graph, merged);
  indexOperators();
  markChanges(comparison, list, graph, options.ignored);
  if (options.collapseUnchanged) collapse(list, model, graph, options);
  for (Operator& op : list) graph.order.push_back(graph.operators.add(std::move(op)));
  model.subgraphs.edit(subgraph()) = std::move(graph);
  model_ = std::make_shared<const Model>(std::move(model));
}

void DiffDrawing::addTensors(const Comparison& comparison, Model& model, Subgraph& graph, bool merged) {
  const SubgraphMatch* match = comparison.matching.find(base_, subgraph());
  const auto add = [&](Side side, TensorId id, Tensor tensor) {
    const TensorId drawn = graph.tensors.add(std::move(tensor));
    Both<TensorId>& origin = tensorOrigins_.emplace_back();
    origin[side] = id;
    if (match) origin[opposite(side)] = match->tensors.partner(side, id);
    for (const Side each : bothSides)
      if (origin[each]) drawnTensors_[each][origin[each]] = drawn;
  };
  // The base's tensors keep their ids.
  const Subgraph& base = comparison.model(base_).subgraphs[subgraph()];
  for (size_t i = 0; i < base.tensors.idLimit(); ++i) {
    const Tensor* tensor = base.tensors.find(TensorId(i));
    add(base_, tensor ? TensorId(i) : TensorId(), tensor ? *tensor : Tensor());
  }
  if (!merged) return;
  const Model& a = comparison.model(SideA);
  for (const TensorId id : a.subgraphs[subgraphs_[SideA]].tensors.ids()) {
    if (match->tensors.partner(SideA, id)) continue;
    Tensor tensor = a[TensorRef{subgraphs_[SideA], id}];
    tensor.buffer = a.isConstant(tensor) ? model.buffers.add(a.buffers[tensor.buffer]) : BufferId();
    add(SideA, id, std::move(tensor));
  }
}

std::vector<Operator> DiffDrawing::listOperators(const Comparison& comparison, Subgraph& graph, bool merged) {
  const SubgraphMatch* match = comparison.matching.find(base_, subgraph());
  const Subgraph& base = comparison.model(base_).subgraphs[subgraph()];
  std::vector<Operator> list;
  const auto add = [&](Side side, OperatorId id, Operator op) {
    DrawnOperator& drawn = operators_.emplace_back();
    drawn.origin[side] = id;
    if (match) drawn.origin[opposite(side)] = match->operators.partner(side, id);
    if (!drawn.origin[opposite(side)]) drawn.status = side == SideB ? OperatorStatus::Added : OperatorStatus::Removed;
    list.push_back(std::move(op));
  };
  if (!merged) {
    for (const OperatorId id : base.order) add(base_, id, base.operators[id]);
    return list;
  }

  const Subgraph& a = comparison.model(SideA).subgraphs[subgraphs_[SideA]];
  const auto fromA = [&](TensorId id) { return a.tensors.find(id) ? drawnTensors_[SideA].at(id) : TensorId(); };
  const auto appendRemoved = [&](std::vector<TensorId>& to, const std::vector<TensorId>& inA) {
    for (const TensorId id : inA)
      if (fromA(id) && !match->tensors.partner(SideA, id) && !comparison.model(SideA).isConstant(a.tensors[id]))
        to.push_back(fromA(id));
  };
  appendRemoved(graph.inputs, a.inputs);
  appendRemoved(graph.outputs, a.outputs);
  for (const auto [side, id] : mergedOrder({&a, &base}, *match)) {
    Operator op = (side == SideA ? a : base).operators[id];
    if (side == SideA) {
      for (std::vector<TensorId>* tensors : {&op.inputs, &op.outputs, &op.intermediates})
        std::ranges::transform(*tensors, tensors->begin(), fromA);
    } else if (const Operator* partner = a.operators.find(match->operators.partner(SideB, id))) {
      appendRemoved(op.inputs, partner->inputs);
      appendRemoved(op.outputs, partner->outputs);
    }
    add(side, id, std::move(op));
  }
  return list;
}

void DiffDrawing::indexOperators() {
  for (size_t i = 0; i < operators_.size(); ++i)
    for (const Side side : bothSides) {
      if (const OperatorId id = operators_[i].origin[side]) drawnOperators_[side][id] = OperatorId(i);
      for (const Both<OperatorId> member : operators_[i].stretch) drawnOperators_[side][member[side]] = OperatorId(i);
    }
}

void DiffDrawing::markChanges(const Comparison& comparison, const std::vector<Operator>& list, const Subgraph& graph,
                              ChangeKinds ignored) {
  const auto mark = [&](size_t index) {
    if (operators_[index].status == OperatorStatus::Same) operators_[index].status = OperatorStatus::Changed;
  };
  for (const Change& change : comparison.changes) {
    if (ignored[static_cast<size_t>(change.kind)]) continue;
    const EntityRef entity = drawn(change.where);
    if (const auto* op = std::get_if<OperatorRef>(&entity)) mark(op->id.value);
    if (const auto* tensor = std::get_if<TensorRef>(&entity)) changedTensors_.insert(tensor->id);
  }
  // A tensor's change shows on the operator that computes it, or else on those that read it.
  std::set<TensorId> uncomputed = changedTensors_;
  for (size_t i = 0; i < list.size(); ++i)
    for (const TensorId output : list[i].outputs)
      if (uncomputed.erase(output) > 0) mark(i);
  for (size_t i = 0; i < list.size(); ++i)
    for (const TensorId input : list[i].inputs)
      if (graph.tensors.find(input) && uncomputed.contains(input)) mark(i);
}

void DiffDrawing::collapse(std::vector<Operator>& list, const Model& model, const Subgraph& graph,
                           const DrawingOptions& options) {
  std::vector<size_t> lastReads(graph.tensors.idLimit());
  std::set<TensorId> readByMarked, writtenByMarked;
  for (size_t i = 0; i < list.size(); ++i) {
    for (const TensorId input : list[i].inputs)
      if (graph.tensors.find(input)) lastReads[input.value] = i;
    if (operators_[i].status == OperatorStatus::Same) continue;
    readByMarked.insert(list[i].inputs.begin(), list[i].inputs.end());
    writtenByMarked.insert(list[i].outputs.begin(), list[i].outputs.end());
  }
  for (const TensorId output : graph.outputs)
    if (graph.tensors.find(output)) lastReads[output.value] = list.size();
  const auto staysOpen = [&](size_t i) {
    return operators_[i].status != OperatorStatus::Same || options.keptOpen.contains(operators_[i].origin) ||
           std::ranges::any_of(list[i].inputs, [&](TensorId id) { return writtenByMarked.contains(id); }) ||
           std::ranges::any_of(list[i].outputs, [&](TensorId id) { return readByMarked.contains(id); });
  };

  // Neighbours in the order of execution can be joined without making a cycle.
  std::vector<Operator> shortList;
  std::vector<DrawnOperator> shortDrawn;
  for (size_t first = 0; first < list.size();) {
    size_t end = first;
    while (end < list.size() && !staysOpen(end)) ++end;
    if (end - first < shortestStretch) {
      shortList.push_back(list[first]);
      shortDrawn.push_back(operators_[first++]);
      continue;
    }
    shortList.push_back(stretchOperator(std::span(list).subspan(first, end - first), end, lastReads, model, graph));
    DrawnOperator& stretch = shortDrawn.emplace_back();
    for (; first < end; ++first) stretch.stretch.push_back(operators_[first].origin);
  }
  list = std::move(shortList);
  operators_ = std::move(shortDrawn);
  indexOperators();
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
    if (subgraphOfEntity(origin[side]) != subgraphs_[side]) continue;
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

SubgraphId subgraphOfEntity(const EntityRef& entity) {
  if (const auto* op = std::get_if<OperatorRef>(&entity)) return op->subgraph;
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) return tensor->subgraph;
  const auto* subgraph = std::get_if<SubgraphId>(&entity);
  return subgraph ? *subgraph : SubgraphId();
}

}  // namespace flatlens

// What differs between the operators of two matched subgraphs.

#include <map>

#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/model/usage.h"
#include "core/ops/op_spec.h"
#include "core/tools/diff/change_finders.h"
#include "core/tools/diff/matching.h"

namespace flatlens {
namespace {

/// What the order of execution decides for an operator.
struct Timing {
  bool early = false;    ///< it reads a tensor before that is computed
  OperatorId lastWrite;  ///< to the variable or table that it uses
};

/// By operator id.
std::vector<Timing> timingsOf(const Model& model, const Subgraph& subgraph) {
  std::vector<Timing> timings(subgraph.operators.idLimit());
  if (!model.dialect().isOrdered) return timings;
  std::vector<bool> pending(subgraph.tensors.idLimit());
  const auto setPending = [&](const Operator& op, bool value) {
    for (const TensorId output : op.outputs)
      if (subgraph.tensors.find(output)) pending[output.value] = value;
  };
  for (const OperatorId id : subgraph.order) setPending(subgraph.operators[id], true);
  std::map<TensorId, OperatorId> lastWrites;
  for (const OperatorId id : subgraph.order) {
    const Operator& op = subgraph.operators[id];
    for (const TensorId input : op.inputs) {
      const Tensor* tensor = subgraph.tensors.find(input);
      if (!tensor) continue;
      timings[id.value].early |= pending[input.value];
      if (tensor->type != ElementType::Resource) continue;
      timings[id.value].lastWrite = lastWrites[input];
      if (op.outputs.empty()) lastWrites[input] = id;
    }
    setPending(op, false);
  }
  return timings;
}

class GraphChangeFinder {
 public:
  GraphChangeFinder(Comparison& comparison, const SubgraphMatch& match)
      : comparison_(comparison),
        match_(match),
        graphs_{&comparison.model(SideA).subgraphs[match.ids[SideA]],
                &comparison.model(SideB).subgraphs[match.ids[SideB]]},
        timings_{timingsOf(comparison.model(SideA), *graphs_[SideA]),
                 timingsOf(comparison.model(SideB), *graphs_[SideB])},
        compared_(graphs_[SideB]->tensors.idLimit()) {}

  void run(const Progress& progress) {
    addPropertyChanges(comparison_, {match_.ids[SideA], match_.ids[SideB]}, propertiesOf(*graphs_[SideA]),
                       propertiesOf(*graphs_[SideB]));
    compareTensors(graphs_[SideB]->inputs);
    for (const auto [side, id] : mergedOrder(graphs_, match_)) {
      progress.throwIfCancelled();
      if (side == SideA) {
        comparison_.changes.push_back({ChangeKind::Removed, {operatorRef(SideA, id), EntityRef()}});
        continue;
      }
      if (const OperatorId partner = match_.operators.partner(SideB, id))
        compareOperators({partner, id});
      else
        comparison_.changes.push_back({ChangeKind::Added, {EntityRef(), operatorRef(SideB, id)}});
      compareTensors(graphs_[SideB]->operators[id].inputs);
      compareTensors(graphs_[SideB]->operators[id].outputs);
    }
    compareTensors(graphs_[SideB]->tensors.ids());
    for (const Side side : bothSides) reportUnusedTensors(side);
    comparison_.reordered |= isReordered();
  }

 private:
  OperatorRef operatorRef(Side side, OperatorId id) const { return {match_.ids[side], id}; }

  void compareTensors(const std::vector<TensorId>& tensorsOfB) {
    for (const TensorId b : tensorsOfB) {
      const TensorId a = match_.tensors.partner(SideB, b);
      if (!a || compared_[b.value]) continue;
      compared_[b.value] = true;
      findTensorChanges(comparison_, {TensorRef{match_.ids[SideA], a}, TensorRef{match_.ids[SideB], b}});
    }
  }

  void compareOperators(Both<OperatorId> ids) {
    ++comparison_.matchedOperators;
    const Operator& a = graphs_[SideA]->operators[ids[SideA]];
    const Operator& b = graphs_[SideB]->operators[ids[SideB]];
    const Both<EntityRef> where{operatorRef(SideA, ids[SideA]), operatorRef(SideB, ids[SideB])};

    std::vector<ChangeDetail> wiring;
    addRewiredInputs(wiring, a, b);
    for (const auto& [field, list] :
         {std::pair("outputs", &Operator::outputs), {"intermediates", &Operator::intermediates}})
      if (const auto count =
              [&, list = list](const Operator& op) {
                return std::ranges::count_if((op.*list), &TensorId::operator bool);
              };
          count(a) != count(b))
        wiring.push_back({field, {std::to_string(count(a)), std::to_string(count(b))}});
    addTimingChanges(wiring, ids);
    if (!wiring.empty()) comparison_.changes.push_back({ChangeKind::Rewired, where, std::move(wiring)});

    const bool sameOptions = a.options == b.options && a.customOptions == b.customOptions && a.rest == b.rest &&
                             a.bytecode == b.bytecode && a.code->version == b.code->version && a.type() == b.type();
    if (sameOptions && calledSubgraphs(a).empty()) return;
    Both<Properties> options{propertiesOf(a), propertiesOf(b)};
    addOtherCallees(options, a, b);
    addPropertyChanges(comparison_, where, options[SideA], options[SideB]);
  }

  bool correspond(TensorId a, TensorId b) const {
    if (!graphs_[SideA]->tensors.find(a) && !graphs_[SideB]->tensors.find(b)) return a == b;
    return b && match_.tensors.partner(SideA, a) == b;
  }

  void addRewiredInputs(std::vector<ChangeDetail>& wiring, const Operator& a, const Operator& b) const {
    for (size_t i = 0; i < std::max(a.inputs.size(), b.inputs.size()); ++i) {
      const TensorId x = i < a.inputs.size() ? a.inputs[i] : TensorId();
      const TensorId y = i < b.inputs.size() ? b.inputs[i] : TensorId();
      if (!correspond(x, y))
        wiring.push_back({opSpec(b.type()).inputRole(static_cast<int>(i)),
                          {operandText(comparison_.model(SideA), {match_.ids[SideA], x}),
                           operandText(comparison_.model(SideB), {match_.ids[SideB], y})}});
    }
    if (wiring.empty() && a.inputs.size() != b.inputs.size())
      wiring.push_back(
          {"inputs, with omitted ones", {std::to_string(a.inputs.size()), std::to_string(b.inputs.size())}});
  }

  void addTimingChanges(std::vector<ChangeDetail>& wiring, Both<OperatorId> ids) const {
    const Timing a = timings_[SideA][ids[SideA].value], b = timings_[SideB][ids[SideB].value];
    const auto when = [](Timing timing) { return timing.early ? "before its inputs are computed" : "in order"; };
    if (a.early != b.early) wiring.push_back({"runs", {when(a), when(b)}});

    const OperatorId expected = match_.operators.partner(SideA, a.lastWrite);
    const bool writeCameOrWent =
        (a.lastWrite && !expected) || (b.lastWrite && !match_.operators.partner(SideB, b.lastWrite));
    if (expected == b.lastWrite || writeCameOrWent) return;
    const auto text = [&](Side side, OperatorId id) -> std::optional<std::string> {
      if (!id) return std::nullopt;
      return describe(comparison_.model(side), operatorRef(side, id));
    };
    wiring.push_back({"follows the write", {text(SideA, a.lastWrite), text(SideB, b.lastWrite)}});
  }

  void addOtherCallees(Both<Properties>& options, const Operator& a, const Operator& b) const {
    const Both<std::vector<SubgraphCall>> calls{calledSubgraphs(a), calledSubgraphs(b)};
    const auto sameCallee = [&](const SubgraphCall& x, const SubgraphCall& y) {
      if (!comparison_.model(SideA).subgraphs.find(x.subgraph)) return x.subgraph == y.subgraph;
      return comparison_.matching.partner(SideA, x.subgraph) == y.subgraph;
    };
    for (const Side side : bothSides)
      for (size_t i = 0; i < calls[side].size(); ++i)
        if (i >= calls[opposite(side)].size() || !sameCallee(calls[SideA][i], calls[SideB][i]))
          options[side].push_back(
              {ChangeKind::Option, calls[side][i].role + " subgraph",
               fmt::format("{} of {}", entityReference(calls[side][i].subgraph), side == SideA ? 'A' : 'B')});
  }

  void reportUnusedTensors(Side side) {
    const std::vector<bool> used = usedTensors(*graphs_[side]);
    for (const TensorId id : graphs_[side]->tensors.ids()) {
      if (used[id.value] || match_.tensors.partner(side, id)) continue;
      Change change{ChangeKind::Meta, {}, {{"unused tensor"}}};
      change.where[side] = TensorRef{match_.ids[side], id};
      change.details[0].values[side] = graphs_[side]->tensors[id].arrayType().text();
      comparison_.changes.push_back(std::move(change));
    }
  }

  bool isReordered() const {
    Both<std::vector<OperatorId>> orders;
    for (const Side side : bothSides)
      for (const OperatorId id : graphs_[side]->order)
        if (const OperatorId partner = match_.operators.partner(side, id))
          orders[side].push_back(side == SideA ? partner : id);
    return orders[SideA] != orders[SideB];
  }

  Comparison& comparison_;
  const SubgraphMatch& match_;
  Both<const Subgraph*> graphs_;
  Both<std::vector<Timing>> timings_;
  std::vector<bool> compared_;  ///< by tensor id of B
};

}  // namespace

void findGraphChanges(Comparison& comparison, const SubgraphMatch& match, const Progress& progress) {
  GraphChangeFinder(comparison, match).run(progress);
}

}  // namespace flatlens

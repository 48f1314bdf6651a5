#include <cctype>
#include <map>

#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/usage.h"
#include "core/tools/diff/fingerprint.h"
#include "core/tools/diff/matching.h"

namespace flatlens {
namespace {

class TensorMatcher {
 public:
  TensorMatcher(Both<const Model*> models, SubgraphMatch& match)
      : models_(models),
        match_(match),
        graphs_{&models[SideA]->subgraphs[match.ids[SideA]], &models[SideB]->subgraphs[match.ids[SideB]]},
        connections_{Connections(*graphs_[SideA]), Connections(*graphs_[SideB])} {}

  void run() {
    for (const Both<TensorId> port : portPairs(match_.inputs, &Subgraph::inputs)) link(port);
    std::vector<Both<TensorId>> reads = portPairs(match_.outputs, &Subgraph::outputs);
    for (const OperatorId id : graphs_[SideA]->order) {
      const OperatorId other = match_.operators.partner(SideA, id);
      if (!other) continue;
      const Operator& a = graphs_[SideA]->operators[id];
      const Operator& b = graphs_[SideB]->operators[other];
      if (a.outputs.size() == 1 && b.outputs.size() == 1) link({fusedOutput(SideA, a, b), fusedOutput(SideB, b, a)});
      linkByPosition(a.outputs, b.outputs);
      linkByPosition(a.intermediates, b.intermediates);
      for (size_t i = 0; i < std::min(a.inputs.size(), b.inputs.size()); ++i)
        reads.push_back({a.inputs[i], b.inputs[i]});
      if (a.inputs.size() == 2 && b.inputs.size() > 2) reads.push_back({addedBias(SideA, a), b.inputs[2]});
      if (b.inputs.size() == 2 && a.inputs.size() > 2) reads.push_back({a.inputs[2], addedBias(SideB, b)});
    }
    linkConstants(reads);
    // Where both sides compute an input with operators of their own, these replace each other.
    for (const auto [a, b] : reads)
      if (isComputed(SideA, a) && isComputed(SideB, b)) link({a, b});
    for (const TensorId a : graphs_[SideA]->tensors.ids())
      if (const TensorId b = match_.tensors.partner(SideA, a))
        linkByPosition(quantizationTensors(graphs_[SideA]->tensors[a]),
                       quantizationTensors(graphs_[SideB]->tensors[b]));
    linkUnused();
  }

 private:
  bool isOpen(Side side, TensorId id) const {
    return graphs_[side]->tensors.find(id) && !match_.tensors.partner(side, id);
  }
  bool isComputed(Side side, TensorId id) const {
    return connections_[side].producer(id) && !models_[side]->isConstant(graphs_[side]->tensors[id]);
  }

  void link(Both<TensorId> ids) {
    if (isOpen(SideA, ids[SideA]) && isOpen(SideB, ids[SideB])) match_.tensors.link(ids[SideA], ids[SideB]);
  }

  void linkByPosition(const std::vector<TensorId>& a, const std::vector<TensorId>& b) {
    for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) link({a[i], b[i]});
  }

  std::vector<Both<TensorId>> portPairs(const Pairing<PortId>& ports, std::vector<TensorId> Subgraph::*list) const {
    std::vector<Both<TensorId>> pairs;
    for (size_t i = 0; i < (graphs_[SideA]->*list).size(); ++i)
      if (const PortId other = ports.partner(SideA, PortId(i)))
        pairs.push_back({(graphs_[SideA]->*list)[i], (graphs_[SideB]->*list)[other.value]});
    return pairs;
  }

  /// Null unless only this side has the operator, and it has an input and an output.
  const Operator* extraOperator(Side side, OperatorId id) const {
    const Operator* op = match_.operators.partner(side, id) ? nullptr : graphs_[side]->operators.find(id);
    return op && !op->inputs.empty() && !op->outputs.empty() ? op : nullptr;
  }

  const Operator* soleExtraReader(Side side, TensorId tensor) const {
    const std::span<const OperatorId> readers = connections_[side].consumers(tensor);
    return readers.size() == 1 ? extraOperator(side, readers[0]) : nullptr;
  }

  /// The operator's result after the bias and the activation that its partner has built in.
  TensorId fusedOutput(Side side, const Operator& op, const Operator& partner) const {
    constexpr int mostSteps = 8;
    TensorId result = op.outputs[0], at = result;
    for (int step = 0; step < mostSteps; ++step) {
      const Operator* reader = soleExtraReader(side, at);
      if (!reader) break;
      at = reader->outputs[0];
      const std::string kind = operatorKind(reader->type());
      if (kind == fusedActivationKind(partner) && kind != fusedActivationKind(op)) return at;
      if (isBias(*reader, op, partner))
        result = at;
      else if (opSpec(*reader).standing != Standing::Conversion)
        break;
    }
    return result;
  }

  static bool isBias(const Operator& reader, const Operator& op, const Operator& partner) {
    const std::string kind = operatorKind(reader.type());
    const bool partnerHasBias = partner.inputs.size() == 3 && partner.inputs[2];
    return partnerHasBias && (opSpec(reader).standing == Standing::Bias || (kind == "add" && op.inputs.size() == 2));
  }

  TensorId addedBias(Side side, const Operator& op) const {
    const Operator* reader = op.outputs.empty() ? nullptr : soleExtraReader(side, op.outputs[0]);
    return reader && reader->inputs.size() == 2 ? reader->inputs[1] : TensorId();
  }

  /// The tensor before any conversions that only this side has.
  TensorId unconverted(Side side, TensorId id) const {
    constexpr int mostSteps = 4;
    for (int step = 0; step < mostSteps; ++step) {
      const Operator* op = extraOperator(side, connections_[side].producer(id));
      if (!op || opSpec(*op).standing != Standing::Conversion) break;
      id = op->inputs[0];
    }
    return id;
  }

  Fingerprint content(Side side, TensorId id) const {
    return contentFingerprint(*models_[side], graphs_[side]->tensors[id]);
  }

  /// A constant may have many readers. It goes with the one that most of them read instead, an equal one first.
  void linkConstants(const std::vector<Both<TensorId>>& reads) {
    std::map<Both<TensorId>, int> votes;
    for (const Both<TensorId> read : reads) {
      const TensorId a = unconverted(SideA, read[SideA]), b = unconverted(SideB, read[SideB]);
      if (isOpen(SideA, a) && isOpen(SideB, b) && !isComputed(SideA, a) && !isComputed(SideB, b)) ++votes[{a, b}];
    }
    std::vector<std::tuple<bool, int, Both<TensorId>>> ranked;
    ranked.reserve(votes.size());
    for (const auto& [ids, count] : votes)
      ranked.emplace_back(content(SideA, ids[SideA]) != content(SideB, ids[SideB]), -count, ids);
    std::ranges::sort(ranked);
    for (const auto& [differs, count, ids] : ranked) link(ids);
  }

  /// Tensors that nothing uses pair with each other, or with those that the other side's own operators use: editors
  /// leave them behind.
  void linkUnused() {
    const Both<std::vector<bool>> used{usedTensors(*graphs_[SideA]), usedTensors(*graphs_[SideB])};
    const auto linkEqual = [&](Both<bool> inUse, bool byContent, bool byName) {
      std::map<Fingerprint, Both<std::vector<TensorId>>> groups;
      for (const Side side : bothSides)
        for (const TensorId id : graphs_[side]->tensors.ids())
          if (isOpen(side, id) && used[side][id.value] == inUse[side])
            groups[combine(byContent ? content(side, id) : 0,
                           byName ? fingerprint(graphs_[side]->tensors[id].name) : 0)][side]
                .push_back(id);
      for (const auto& [key, ids] : groups) linkByPosition(ids[SideA], ids[SideB]);
    };
    for (const bool byName : {true, false})
      for (const Both<bool> inUse : {Both<bool>{false, false}, {true, false}, {false, true}})
        linkEqual(inUse, true, byName);
    linkEqual({false, false}, false, true);
  }

  Both<const Model*> models_;
  SubgraphMatch& match_;
  Both<const Subgraph*> graphs_;
  Both<Connections> connections_;
};

}  // namespace

void matchTensors(Both<const Model*> models, SubgraphMatch& match) { TensorMatcher(models, match).run(); }

std::string operatorKind(std::string_view type) {
  const std::string_view counterpart = opSpec(type).counterpart;
  std::string kind = lowerCase(counterpart.empty() ? type : counterpart);
  std::erase(kind, '_');
  return kind;
}

std::string fusedActivationKind(const Operator& op) {
  constexpr std::string_view field = "fused_activation_function";
  if (!op.options || !op.options.type()->find(field) || op.options.integer(field) == 0) return {};
  return operatorKind(op.options.enumName(field));
}

}  // namespace flatlens

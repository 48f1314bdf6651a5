#include "core/tools/diff/matching.h"

#include <map>

#include "core/model/connections.h"
#include "core/tools/diff/match_graph.h"

namespace flatlens {
namespace {

void recordMatch(const PartialMatch& nodes, SubgraphMatch& match) {
  for (int a = 0; a < nodes.size(SideA); ++a) {
    if (nodes.isOpen(SideA, a)) continue;
    const MatchNode& node = nodes.node(SideA, a);
    const int other = nodes.node(SideB, nodes.partners[SideA][a]).id;
    if (node.is == MatchNode::Is::Operator)
      match.operators.link(OperatorId(node.id), OperatorId(other));
    else
      (node.is == MatchNode::Is::Input ? match.inputs : match.outputs).link(PortId(node.id), PortId(other));
  }
}

/// Starts `to`, whose graphs have more nodes in the same order, with the pairs of `from`.
void carryOver(const PartialMatch& from, PartialMatch& to) {
  Both<std::vector<int>> places;
  for (const Side side : bothSides)
    for (int index = 0, place = 0; index < from.size(side); ++index) {
      const MatchNode& node = from.node(side, index);
      while (to.node(side, place).is != node.is || to.node(side, place).id != node.id) ++place;
      places[side].push_back(place);
    }
  for (int a = 0; a < from.size(SideA); ++a)
    if (!from.isOpen(SideA, a)) to.link(places[SideA][a], places[SideB][from.partners[SideA][a]]);
}

/// Layers come first, so that quantizing a model or fusing its activations does not disturb their match.
SubgraphMatch matchSubgraphs(Both<const Model*> models, Both<SubgraphId> ids, const Progress& progress) {
  const auto graphs = [&](MatchGraph::Detail detail) {
    return Both<MatchGraph>{MatchGraph(*models[SideA], ids[SideA], detail),
                            MatchGraph(*models[SideB], ids[SideB], detail)};
  };
  SubgraphMatch match{ids};
  const Both<MatchGraph> layers = graphs(MatchGraph::Detail::LayersOnly);
  PartialMatch layerMatch(layers[SideA], layers[SideB]);
  completeMatch(layerMatch, progress);
  if (layers[SideA].leavesOutOperators || layers[SideB].leavesOutOperators) {
    const Both<MatchGraph> whole = graphs(MatchGraph::Detail::Everything);
    PartialMatch wholeMatch(whole[SideA], whole[SideB]);
    carryOver(layerMatch, wholeMatch);
    completeMatch(wholeMatch, progress);
    recordMatch(wholeMatch, match);
  } else {
    recordMatch(layerMatch, match);
  }
  matchTensors(models, match);
  return match;
}

class SubgraphPairer {
 public:
  SubgraphPairer(const Model& a, const Model& b, const Progress& progress) : models_{&a, &b}, progress_(progress) {}

  std::vector<SubgraphMatch> run() {
    const Model& a = *models_[SideA];
    const Model& b = *models_[SideB];
    if (a.subgraphs.size() == 0 || b.subgraphs.size() == 0) return {};
    if (a.subgraphs.size() > 1 || b.subgraphs.size() > 1) pairByKey(&SubgraphPairer::contentKey, true);
    for (const Signature& signature : a.signatures)
      if (const auto other = std::ranges::find(b.signatures, signature.key, &Signature::key);
          other != b.signatures.end())
        pair(signature.subgraph, other->subgraph);
    followCalls();
    pair(a.mainSubgraph(), b.mainSubgraph());
    followCalls();
    for (const auto key : {&SubgraphPairer::contentKey, &SubgraphPairer::typesKey, &SubgraphPairer::nameKey}) {
      pairByKey(key, false);
      followCalls();
    }
    pairSimilar();
    return std::move(matches_);
  }

 private:
  void pair(SubgraphId a, SubgraphId b) {
    if (models_[SideA]->subgraphs.find(a) && models_[SideB]->subgraphs.find(b) && pairing_.link(a, b))
      matches_.push_back(matchSubgraphs(models_, {a, b}, progress_));
  }

  void followCalls() {
    for (; followed_ < matches_.size(); ++followed_) {
      const Both<SubgraphId> ids = matches_[followed_].ids;
      const Subgraph& caller = models_[SideA]->subgraphs[ids[SideA]];
      for (const OperatorId id : caller.order) {
        const OperatorId other = matches_[followed_].operators.partner(SideA, id);
        if (!other) continue;
        const std::vector<SubgraphCall> calls = calledSubgraphs(caller.operators[id]);
        const std::vector<SubgraphCall> otherCalls = calledSubgraphs((*models_[SideB])[OperatorRef{ids[SideB], other}]);
        for (size_t i = 0; i < std::min(calls.size(), otherCalls.size()); ++i)
          pair(calls[i].subgraph, otherCalls[i].subgraph);
      }
    }
  }

  std::vector<SubgraphId> open(Side side) const {
    std::vector<SubgraphId> ids = models_[side]->subgraphs.ids();
    std::erase_if(ids, [&](SubgraphId id) { return static_cast<bool>(pairing_.partner(side, id)); });
    return ids;
  }

  void pairByKey(Fingerprint (*key)(const Model&, SubgraphId), bool uniqueOnly) {
    std::map<Fingerprint, Both<std::vector<SubgraphId>>> groups;
    for (const Side side : bothSides)
      for (const SubgraphId id : open(side))
        if (const Fingerprint value = key(*models_[side], id)) groups[value][side].push_back(id);
    for (const auto& [value, ids] : groups)
      if (!uniqueOnly || (ids[SideA].size() == 1 && ids[SideB].size() == 1))
        for (size_t i = 0; i < std::min(ids[SideA].size(), ids[SideB].size()); ++i) pair(ids[SideA][i], ids[SideB][i]);
  }

  static Fingerprint contentKey(const Model& model, SubgraphId id) {
    Fingerprint sum = 1;
    for (const MatchNode& node : MatchGraph(model, id, MatchGraph::Detail::Everything).nodes)
      sum += combine(node.content, node.above.content);
    return sum;
  }

  static Fingerprint typesKey(const Model& model, SubgraphId id) {
    Fingerprint sum = 1;
    for (const Fingerprint type : sortedTypes(model.subgraphs[id])) sum += type;
    return sum;
  }

  static Fingerprint nameKey(const Model& model, SubgraphId id) {
    return model.subgraphs[id].name.empty() ? 0 : fingerprint(model.subgraphs[id].name);
  }

  static std::vector<Fingerprint> sortedTypes(const Subgraph& subgraph) {
    std::vector<Fingerprint> types;
    types.reserve(subgraph.order.size());
    for (const OperatorId id : subgraph.order) types.push_back(fingerprint(subgraph.operators[id].type()));
    std::ranges::sort(types);
    return types;
  }

  /// What is left pairs up where at least half of the operators have the same types.
  void pairSimilar() {
    std::map<SubgraphId, std::vector<Fingerprint>> others;
    for (const SubgraphId b : open(SideB)) others[b] = sortedTypes(models_[SideB]->subgraphs[b]);
    for (const SubgraphId a : open(SideA)) {
      progress_.throwIfCancelled();
      const std::vector<Fingerprint> types = sortedTypes(models_[SideA]->subgraphs[a]);
      SubgraphId best;
      double bestShare = 0.499;
      for (const auto& [b, otherTypes] : others) {
        if (pairing_.partner(SideB, b)) continue;
        std::vector<Fingerprint> common;
        std::ranges::set_intersection(types, otherTypes, std::back_inserter(common));
        const double share =
            static_cast<double>(common.size()) / std::max({types.size(), otherTypes.size(), size_t{1}});
        if (share > bestShare) std::tie(best, bestShare) = std::pair(b, share);
      }
      pair(a, best);
      followCalls();
    }
  }

  Both<const Model*> models_;
  const Progress& progress_;
  Pairing<SubgraphId> pairing_;
  std::vector<SubgraphMatch> matches_;
  size_t followed_ = 0;
};

}  // namespace

Matching::Matching(const Model& a, const Model& b, const Progress& progress)
    : subgraphs_(SubgraphPairer(a, b, progress).run()),
      indices_{std::vector(a.subgraphs.idLimit(), -1), std::vector(b.subgraphs.idLimit(), -1)} {
  std::ranges::sort(subgraphs_, {}, [](const SubgraphMatch& match) { return match.ids[SideB]; });
  for (int i = 0; i < std::ssize(subgraphs_); ++i)
    for (const Side side : bothSides) indices_[side][subgraphs_[i].ids[side].value] = i;
}

const SubgraphMatch* Matching::find(Side side, SubgraphId id) const {
  const int index = static_cast<size_t>(id.value) < indices_[side].size() ? indices_[side][id.value] : -1;
  return index < 0 ? nullptr : &subgraphs_[index];
}

SubgraphId Matching::partner(Side side, SubgraphId id) const {
  const SubgraphMatch* match = find(side, id);
  return match ? match->ids[opposite(side)] : SubgraphId();
}

EntityRef Matching::partner(Side side, const EntityRef& entity) const {
  if (const auto* id = std::get_if<SubgraphId>(&entity); id && find(side, *id)) return partner(side, *id);
  if (const auto* op = std::get_if<OperatorRef>(&entity))
    if (const SubgraphMatch* match = find(side, op->subgraph))
      if (const OperatorId id = match->operators.partner(side, op->id))
        return OperatorRef{match->ids[opposite(side)], id};
  if (const auto* tensor = std::get_if<TensorRef>(&entity))
    if (const SubgraphMatch* match = find(side, tensor->subgraph))
      if (const TensorId id = match->tensors.partner(side, tensor->id))
        return TensorRef{match->ids[opposite(side)], id};
  return {};
}

}  // namespace flatlens

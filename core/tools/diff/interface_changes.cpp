// What differs in inputs, outputs and signatures.

#include <map>

#include "core/model/references.h"
#include "core/tools/diff/change_finders.h"

namespace flatlens {
namespace {

/// The inputs or the outputs of two matched subgraphs.
struct PortLists {
  std::string_view noun;
  const Pairing<PortId>& pairing;
  Both<const std::vector<TensorId>*> tensors;
};

Both<PortLists> portListsOf(const Comparison& comparison, const SubgraphMatch& match) {
  const Subgraph& a = comparison.model(SideA).subgraphs[match.ids[SideA]];
  const Subgraph& b = comparison.model(SideB).subgraphs[match.ids[SideB]];
  return {PortLists{"input", match.inputs, {&a.inputs, &b.inputs}},
          PortLists{"output", match.outputs, {&a.outputs, &b.outputs}}};
}

void addPortChange(Comparison& comparison, const SubgraphMatch& match, const PortLists& lists, Both<PortId> ports) {
  Change change{
      ChangeKind::Interface, {}, {{fmt::format("{} {}", lists.noun, ports[ports[SideB] ? SideB : SideA].value)}}};
  for (const Side side : bothSides) {
    if (!ports[side]) continue;
    const TensorRef tensor{match.ids[side], (*lists.tensors[side])[ports[side].value]};
    change.where[side] = comparison.model(side).find(tensor) ? EntityRef(tensor) : EntityRef(match.ids[side]);
    change.details[0].values[side] = operandText(comparison.model(side), tensor);
  }
  comparison.changes.push_back(std::move(change));
}

void comparePorts(Comparison& comparison, const SubgraphMatch& match, const PortLists& lists) {
  std::vector<int> positionsInB;
  for (size_t i = 0; i < lists.tensors[SideA]->size(); ++i) {
    const PortId other = lists.pairing.partner(SideA, PortId(i));
    if (other) {
      positionsInB.push_back(other.value);
      const TensorId a = (*lists.tensors[SideA])[i], b = (*lists.tensors[SideB])[other.value];
      const bool exists = comparison.model(SideA).find(TensorRef{match.ids[SideA], a}) != nullptr;
      if (exists ? b && match.tensors.partner(SideA, a) == b : a == b) continue;
    }
    addPortChange(comparison, match, lists, {PortId(i), other});
  }
  for (size_t i = 0; i < lists.tensors[SideB]->size(); ++i)
    if (!lists.pairing.partner(SideB, PortId(i))) addPortChange(comparison, match, lists, {PortId(), PortId(i)});
  if (std::ranges::is_sorted(positionsInB)) return;

  Change change{ChangeKind::Interface, {match.ids[SideA], match.ids[SideB]}};
  for (size_t i = 0; i < lists.tensors[SideA]->size(); ++i)
    if (const PortId other = lists.pairing.partner(SideA, PortId(i)); other && other != PortId(i)) {
      const TensorRef tensor{match.ids[SideA], (*lists.tensors[SideA])[i]};
      change.details.push_back(
          {fmt::format("position of {} '{}'", lists.noun, entityTitle(comparison.model(SideA), tensor)),
           {std::to_string(i), std::to_string(other.value)}});
    }
  comparison.changes.push_back(std::move(change));
}

/// A signature's entries by name, each with the port that it stands for, numbered as in B where B has it.
Properties signatureEntries(const Comparison& comparison, Side side, const Signature& signature) {
  Properties list = propertiesOf(signature.rest, ChangeKind::Interface, "");
  const SubgraphMatch* match = comparison.matching.find(side, signature.subgraph);
  const char own = side == SideA ? 'A' : 'B';
  list.push_back({ChangeKind::Interface, "key", signature.key});
  list.push_back({ChangeKind::Interface, "subgraph",
                  match ? entityReference(match->ids[SideB]) : entityReference(signature.subgraph)});
  if (!match) return list;
  for (const PortLists& ports : portListsOf(comparison, *match)) {
    std::map<TensorId, PortId> positions;
    for (size_t i = 0; i < ports.tensors[side]->size(); ++i) positions.emplace((*ports.tensors[side])[i], PortId(i));
    for (const SignatureEntry& entry : ports.noun == "input" ? signature.inputs : signature.outputs) {
      const PortId port = positions.contains(entry.tensor) ? positions[entry.tensor] : PortId();
      const PortId portInB = side == SideB ? port : ports.pairing.partner(SideA, port);
      const TensorId tensorInB = side == SideB ? entry.tensor : match->tensors.partner(SideA, entry.tensor);
      list.push_back({ChangeKind::Interface, fmt::format("{} '{}'", ports.noun, entry.name),
                      portInB     ? fmt::format("{} {}", ports.noun, portInB.value)
                      : tensorInB ? referenceText(TensorRef{match->ids[SideB], tensorInB})
                      : comparison.model(side).find(TensorRef{signature.subgraph, entry.tensor})
                          ? fmt::format("{} of {}", referenceText(TensorRef{signature.subgraph, entry.tensor}), own)
                          : referenceText(TensorRef{match->ids[SideB], entry.tensor})});
    }
  }
  return list;
}

Pairing<PortId> pairSignatures(const Comparison& comparison) {
  const std::vector<Signature>& a = comparison.model(SideA).signatures;
  const std::vector<Signature>& b = comparison.model(SideB).signatures;
  Pairing<PortId> pairing;
  for (const bool byKey : {true, false})
    for (size_t i = 0; i < a.size(); ++i)
      for (size_t j = 0; j < b.size(); ++j)
        if (byKey ? a[i].key == b[j].key : comparison.matching.partner(SideA, a[i].subgraph) == b[j].subgraph)
          pairing.link(PortId(i), PortId(j));
  return pairing;
}

}  // namespace

void findPortChanges(Comparison& comparison, const SubgraphMatch& match) {
  for (const PortLists& lists : portListsOf(comparison, match)) comparePorts(comparison, match, lists);
}

void findSignatureChanges(Comparison& comparison) {
  const Both<const Model*> models{&comparison.model(SideA), &comparison.model(SideB)};
  const auto add = [&](ChangeDetail detail) {
    comparison.changes.push_back({ChangeKind::Interface, {}, {std::move(detail)}});
  };
  if (models[SideA]->subgraphs.size() > 0 && models[SideB]->subgraphs.size() > 0)
    if (const Both<SubgraphId> mains{models[SideA]->mainSubgraph(), models[SideB]->mainSubgraph()};
        comparison.matching.partner(SideA, mains[SideA]) != mains[SideB])
      add({"main subgraph", {describe(*models[SideA], mains[SideA]), describe(*models[SideB], mains[SideB])}});

  const Pairing<PortId> pairing = pairSignatures(comparison);
  Both<std::vector<std::string_view>> keys;
  std::vector<int> positionsInB;
  for (const Side side : bothSides)
    for (size_t i = 0; i < models[side]->signatures.size(); ++i) {
      const Signature& signature = models[side]->signatures[i];
      const PortId other = pairing.partner(side, PortId(i));
      keys[side].push_back(signature.key);
      if (!other) {
        ChangeDetail detail{"signature"};
        detail.values[side] = signature.key;
        add(std::move(detail));
      } else if (side == SideA) {
        positionsInB.push_back(other.value);
        for (const PropertyPair& pair :
             pairProperties(signatureEntries(comparison, SideA, signature),
                            signatureEntries(comparison, SideB, models[SideB]->signatures[other.value])))
          if (pair.differs())
            add({fmt::format("signature '{}' {}", signature.key, pair.detail.field), pair.detail.values});
      }
    }
  // Runtimes take the first signature when none is named.
  if (!std::ranges::is_sorted(positionsInB))
    add({"order of signatures",
         {fmt::format("{}", fmt::join(keys[SideA], ", ")), fmt::format("{}", fmt::join(keys[SideB], ", "))}});
}

}  // namespace flatlens

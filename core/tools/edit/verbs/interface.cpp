// Names, inputs, outputs and signatures.

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

std::string_view portNoun(PortSide side) { return side == PortSide::Inputs ? "input" : "output"; }

Signature& signatureNamed(Model& model, std::string_view key) {
  return model.signatures[&resolveSignature(model, key) - model.signatures.data()];
}

void requireFreeKey(const Model& model, const std::string& key) {
  require(!key.empty(), "a signature needs a key");
  require(std::ranges::count(model.signatures, key, &Signature::key) == 0, "there is a signature '{}' already",
          printable(key));
}

void setDescription(Editing& e) { e.model.description = e.text(0); }

void renameTensor(Editing& e) {
  const TensorRef ref = e.tensor(0);
  const EntityTable<Tensor>& tensors = e.before.subgraphs[ref.subgraph].tensors;
  const std::string name = e.text(1);
  const std::vector<TensorId> ids = tensors.ids();
  const auto twin = std::ranges::find_if(ids, [&](TensorId id) { return id != ref.id && tensors[id].name == name; });
  e.model.edit(ref).name = name;
  if (twin != ids.end() && !name.empty())
    e.note(ref, fmt::format("{} has that name too", referenceText(TensorRef{ref.subgraph, *twin})));
}

void renameSubgraph(Editing& e) { e.model.subgraphs.edit(e.subgraph(0)).name = e.text(1); }

void renameSignature(Editing& e) {
  Signature& signature = signatureNamed(e.model, e.text(0));
  if (e.text(1) != signature.key) requireFreeKey(e.model, e.text(1));
  signature.key = e.text(1);
}

template <PortSide side>
void renameEntry(Editing& e) {
  std::vector<SignatureEntry>& entries = entriesOf(signatureNamed(e.model, e.text(0)), side);
  const auto entry = std::ranges::find(entries, e.text(1), &SignatureEntry::name);
  require(entry != entries.end(), "the signature has no {} '{}'", portNoun(side), printable(e.text(1)));
  require(!e.text(2).empty(), "the name is empty");
  require(e.text(1) == e.text(2) || std::ranges::count(entries, e.text(2), &SignatureEntry::name) == 0,
          "the signature has an {} '{}' already", portNoun(side), printable(e.text(2)));
  entry->name = e.text(2);
}

void addSignature(Editing& e) {
  requireFreeKey(e.model, e.text(0));
  Signature signature{.key = e.text(0), .subgraph = e.targetSubgraph()};
  const Subgraph& subgraph = e.model.subgraphs[signature.subgraph];
  for (const PortSide side : {PortSide::Inputs, PortSide::Outputs}) {
    std::vector<SignatureEntry>& entries = entriesOf(signature, side);
    for (const TensorId port : portsOf(subgraph, side)) {
      const std::string& name = subgraph.tensors[port].name;
      const bool usable = !name.empty() && std::ranges::count(entries, name, &SignatureEntry::name) == 0;
      entries.push_back({usable ? name : fmt::format("{}_{}", portNoun(side), entries.size()), port});
    }
  }
  e.model.signatures.push_back(std::move(signature));
}

void removeSignature(Editing& e) {
  std::vector<Signature>& signatures = e.model.signatures;
  signatures.erase(signatures.begin() + (&signatureNamed(e.model, e.text(0)) - signatures.data()));
}

void addPort(Editing& e, PortSide side) {
  const TensorRef ref = e.tensor(0);
  require(!contains(portsOf(e.model.subgraphs[ref.subgraph], side), ref.id), "{} is an {} already",
          describe(e.model, ref), portNoun(side));
  if (side == PortSide::Inputs) cutSources(e.model, ref.subgraph, {ref.id});
  portsOf(e.model.subgraphs.edit(ref.subgraph), side).push_back(ref.id);
}

TensorRef portNamed(Editing& e, PortSide side) {
  const TensorRef ref = e.tensor(0);
  require(contains(portsOf(e.model.subgraphs[ref.subgraph], side), ref.id), "{} is not an {}", describe(e.model, ref),
          portNoun(side));
  return ref;
}

void removePort(Editing& e, PortSide side) {
  const TensorRef ref = portNamed(e, side);
  std::erase(portsOf(e.model.subgraphs.edit(ref.subgraph), side), ref.id);
}

void movePort(Editing& e, PortSide side) {
  const TensorRef ref = portNamed(e, side);
  std::vector<TensorId>& ports = portsOf(e.model.subgraphs.edit(ref.subgraph), side);
  const size_t position = e.position(1, ports.size() - 1);
  ports.erase(std::ranges::find(ports, ref.id));
  ports.insert(ports.begin() + position, ref.id);
  const bool isNamed = std::ranges::count(e.model.signatures, ref.subgraph, &Signature::subgraph) > 0;
  e.note(ref, fmt::format("it is now {} {}{}", portNoun(side), position,
                          isNamed ? "; signatures go by name, and stay as they are" : ""));
}

}  // namespace

std::vector<EditVerb> interfaceVerbs() {
  return {
      {"set-description", "TEXT", "Replaces the model's description.", setDescription},
      {"rename-tensor", "TENSOR NAME", "Renames a tensor.", renameTensor},
      {"rename-subgraph", "SUBGRAPH NAME", "Renames a subgraph.", renameSubgraph},
      {"rename-signature", "KEY NEW_KEY", "Renames a signature.", renameSignature},
      {"rename-signature-input", "KEY NAME NEW_NAME", "Renames an input of a signature.",
       renameEntry<PortSide::Inputs>},
      {"rename-signature-output", "KEY NAME NEW_NAME", "Renames an output of a signature.",
       renameEntry<PortSide::Outputs>},
      {"add-signature", "KEY [--in SUBGRAPH]", "Adds a signature with a subgraph's inputs and outputs.", addSignature},
      {"remove-signature", "KEY", "Removes a signature.", removeSignature},
      {"add-input", "TENSOR", "Makes a tensor an input, in place of its data or its producer.",
       [](Editing& e) { addPort(e, PortSide::Inputs); }},
      {"add-output", "TENSOR", "Makes a tensor an output.", [](Editing& e) { addPort(e, PortSide::Outputs); }},
      {"remove-input", "TENSOR", "Takes a tensor off the inputs.", [](Editing& e) { removePort(e, PortSide::Inputs); }},
      {"remove-output", "TENSOR", "Takes a tensor off the outputs.",
       [](Editing& e) { removePort(e, PortSide::Outputs); }},
      {"move-input", "TENSOR POSITION", "Moves an input to a position, counted from 0.",
       [](Editing& e) { movePort(e, PortSide::Inputs); }},
      {"move-output", "TENSOR POSITION", "Moves an output to a position, counted from 0.",
       [](Editing& e) { movePort(e, PortSide::Outputs); }},
  };
}

}  // namespace flatlens

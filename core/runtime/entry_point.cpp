#include "core/runtime/entry_point.h"

#include <map>

#include "core/model/references.h"

namespace flatlens {
namespace {

std::vector<Port> portsOf(const Model& model, SubgraphId subgraph, const std::vector<TensorId>& tensors,
                          const std::vector<SignatureEntry>& names) {
  std::map<TensorId, std::string> nameOf;
  for (const SignatureEntry& entry : names) nameOf.emplace(entry.tensor, entry.name);
  std::vector<Port> ports;
  for (const TensorId id : tensors) {
    const Tensor* tensor = model.find(TensorRef{subgraph, id});
    if (!tensor) fail("an input or output of {} names no tensor", describe(model, subgraph));
    ports.push_back({{subgraph, id}, tensor->name, nameOf[id]});
  }
  return ports;
}

Signature mainSignature(const Model& model) {
  const SubgraphId main = model.mainSubgraph();
  const auto found = std::ranges::find(model.signatures, main, &Signature::subgraph);
  return found != model.signatures.end() ? *found : Signature{.subgraph = main};
}

}  // namespace

EntryPoint findEntryPoint(const Model& model, std::string_view key) {
  const Signature signature = key.empty() ? mainSignature(model) : resolveSignature(model, key);
  const Subgraph& subgraph = model.subgraphs[signature.subgraph];
  return {signature.subgraph, signature.key, portsOf(model, signature.subgraph, subgraph.inputs, signature.inputs),
          portsOf(model, signature.subgraph, subgraph.outputs, signature.outputs)};
}

std::map<size_t, size_t> carriedInputs(const Model& model, SubgraphId from, SubgraphId to) {
  const auto giver = std::ranges::find(model.signatures, from, &Signature::subgraph),
             taker = std::ranges::find(model.signatures, to, &Signature::subgraph);
  if (giver == model.signatures.end() || taker == model.signatures.end()) return {};
  const std::vector<Port> outputs = findEntryPoint(model, giver->key).outputs,
                          inputs = findEntryPoint(model, taker->key).inputs;
  std::map<size_t, size_t> carried;
  for (size_t i = 0; i < inputs.size(); ++i)
    if (const auto found = std::ranges::find(outputs, inputs[i].signatureName, &Port::signatureName);
        found != outputs.end() && !found->signatureName.empty() &&
        model[found->tensor].arrayType() == model[inputs[i].tensor].arrayType())
      carried[i] = found - outputs.begin();
  return carried;
}

}  // namespace flatlens

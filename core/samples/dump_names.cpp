#include "core/samples/dump_names.h"

#include <regex>

namespace flatlens {
namespace {

std::string asFileName(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return static_cast<uint8_t>(letter) < 0x80 && std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace

DumpNames::DumpNames(const Model& model) : model_(model) {
  for (const SubgraphId subgraph : model.subgraphs.ids())
    for (const TensorId id : model.subgraphs[subgraph].tensors.ids()) {
      const TensorRef tensor{subgraph, id};
      exact_.emplace(model[tensor].name, tensor);
      loose_.emplace(asFileName(model[tensor].name), tensor);
    }
  // `run -o` names its arrays so.
  for (const Signature& signature : model.signatures)
    for (const SignatureEntry& entry : signature.outputs)
      if (const TensorRef tensor{signature.subgraph, entry.tensor};
          model.find(tensor) && !loose_.contains(asFileName(entry.name)))
        signed_.emplace(entry.name, tensor);
}

std::optional<TensorRef> DumpNames::find(const std::string& name) const {
  // ONNX exports name their tensors with bare numbers, but an index is what `writeTensorDump` means by one.
  static const std::regex index(R"((?:t|tensor)?[_:\-]?(?:(\d{1,9})[_:])?(\d{1,9}))");
  static const std::regex port(R"((in|out)put(?:_?(\d{1,9}))?)");
  std::smatch match;
  const auto number = [&](int group) { return match[group].matched ? std::stoi(match[group]) : 0; };
  if (std::regex_match(name, match, index)) {
    const TensorRef tensor{SubgraphId(number(1)), TensorId(number(2))};
    const bool bare = name.find_first_not_of("0123456789_") == std::string::npos;
    if (model_.find(tensor) && (bare || !exact_.contains(name))) return tensor;
  }
  if (exact_.count(name) == 1) return exact_.find(name)->second;
  if (loose_.count(asFileName(name)) == 1) return loose_.find(asFileName(name))->second;
  if (signed_.count(name) == 1) return signed_.find(name)->second;
  if (!std::regex_match(name, match, port)) return std::nullopt;
  const Subgraph& main = model_.subgraphs[model_.mainSubgraph()];
  const std::vector<TensorId>& ports = match[1] == "in" ? main.inputs : main.outputs;
  if (match[2].matched ? number(2) >= std::ssize(ports) : ports.size() != 1) return std::nullopt;
  return TensorRef{model_.mainSubgraph(), ports[number(2)]};
}

}  // namespace flatlens

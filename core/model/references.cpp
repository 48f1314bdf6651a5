#include "core/model/references.h"

#include <algorithm>
#include <charconv>

#include "core/base/text.h"

namespace flatlens {
namespace {

/// Half of the negative ids stand for indices past the end, and half for negative indices.
constexpr int64_t farthestDangling = int64_t{1} << 30;

template <typename Ref>
std::optional<Ref> parseReference(std::string_view text, std::string_view prefix) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3 || parts[0] != prefix) return std::nullopt;
  int32_t numbers[2] = {0, 0};
  int32_t* next = parts.size() == 2 ? numbers + 1 : numbers;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), *next++);
    if (error != std::errc() || end != part.data() + part.size()) return std::nullopt;
  }
  return Ref{SubgraphId(numbers[0]), decltype(Ref::id)(numbers[1])};
}

}  // namespace

TensorId danglingId(int64_t index) {
  const int64_t kept = std::clamp(index, -farthestDangling, farthestDangling - 2);
  return TensorId(static_cast<int32_t>(kept < 0 ? kept - farthestDangling : -2 - kept));
}

int32_t shownIndex(TensorId id) {
  if (id.value >= -1) return id.value;
  return static_cast<int32_t>(id.value < -farthestDangling ? id.value + farthestDangling : -2 - id.value);
}

std::string referenceText(TensorRef ref) { return fmt::format("t:{}:{}", ref.subgraph.value, shownIndex(ref.id)); }

std::string referenceText(OperatorRef ref) { return fmt::format("op:{}:{}", ref.subgraph.value, ref.id.value); }

std::string locationText(const EntityRef& where) {
  if (const auto* op = std::get_if<OperatorRef>(&where)) return referenceText(*op);
  if (const auto* tensor = std::get_if<TensorRef>(&where)) return referenceText(*tensor);
  if (const auto* subgraph = std::get_if<SubgraphId>(&where)) return fmt::format("sg:{}", subgraph->value);
  return "model";
}

std::string describe(const Model& model, TensorRef ref) {
  const Tensor* tensor = model.find(ref);
  if (!tensor || tensor->name.empty()) return referenceText(ref);
  return fmt::format("{} '{}'", referenceText(ref), printable(tensor->name));
}

std::string describe(const Model& model, OperatorRef ref) {
  const Operator* op = model.find(ref);
  return op ? fmt::format("{} ({})", referenceText(ref), printable(op->type())) : referenceText(ref);
}

std::string describe(const Model& model, SubgraphId id) {
  const Subgraph* subgraph = model.subgraphs.find(id);
  if (!subgraph || subgraph->name.empty()) return fmt::format("subgraph {}", id.value);
  return fmt::format("subgraph {} '{}'", id.value, printable(subgraph->name));
}

static std::vector<TensorRef> namedBySignatures(const Model& model, std::string_view text) {
  std::vector<TensorRef> named;
  for (const Signature& signature : model.signatures)
    for (const auto& [side, entries] : {std::pair("in:", &signature.inputs), {"out:", &signature.outputs}})
      for (const SignatureEntry& entry : *entries)
        for (const std::string& prefix :
             {std::string(), std::string(side), signature.key + ':', signature.key + ':' + side})
          if (const TensorRef tensor{signature.subgraph, entry.tensor};
              prefix + entry.name == text && model.find(tensor) && std::ranges::count(named, tensor) == 0)
            named.push_back(tensor);
  return named;
}

TensorRef resolveTensor(const Model& model, std::string_view text, SubgraphId preferred) {
  if (const auto ref = parseReference<TensorRef>(text, "t")) {
    require(model.find(*ref) != nullptr, "there is no tensor {}", referenceText(*ref));
    return *ref;
  }
  std::vector<TensorRef> named;
  for (const SubgraphId subgraph : model.subgraphs.ids()) {
    const EntityTable<Tensor>& tensors = model.subgraphs[subgraph].tensors;
    for (const TensorId id : tensors.ids())
      if (tensors[id].name == text) named.push_back({subgraph, id});
  }
  if (named.empty()) named = namedBySignatures(model, text);
  if (std::ranges::count(named, preferred, &TensorRef::subgraph) > 0)
    std::erase_if(named, [&](TensorRef tensor) { return tensor.subgraph != preferred; });
  require(!named.empty(), "there is no tensor named '{}'", printable(text));
  if (named.size() > 1)
    fail("{} tensors are named '{}'; give a reference such as {} or {}", named.size(), printable(text),
         referenceText(named[0]), referenceText(named[1]));
  return named.front();
}

OperatorRef resolveOperator(const Model& model, std::string_view text) {
  const auto ref = parseReference<OperatorRef>(text, "op");
  require(ref.has_value(), "'{}' is not an operator reference such as op:12 or op:2:12", printable(text));
  require(model.find(*ref) != nullptr, "there is no operator {}", referenceText(*ref));
  return *ref;
}

const Signature& resolveSignature(const Model& model, std::string_view key) {
  std::vector<std::string> keys;
  for (const Signature& signature : model.signatures) {
    if (signature.key == key) return signature;
    keys.push_back(printable(signature.key));
  }
  require(!keys.empty(), "there is no signature '{}': the model has none", printable(key));
  fail("there is no signature '{}'; the model has {}", printable(key), fmt::join(keys, ", "));
}

}  // namespace flatlens

#include "core/edit/edit_references.h"

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

constexpr std::string_view producerPrefix = "producer:";

bool isNumber(std::string_view text) {
  return !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool isIndex(std::string_view text) {
  return isNumber(text) || text == "last" || (text.starts_with("last-") && isNumber(text.substr(5)));
}

template <typename Entity>
Id<Entity> idAt(const EntityTable<Entity>& table, std::string_view index) {
  if (isNumber(index)) return Id<Entity>(parseInteger(index));
  const std::vector<Id<Entity>> ids = table.ids();
  const int64_t back = index == "last" ? 0 : parseInteger(index.substr(5));
  require(back < std::ssize(ids), "'{}' is before the first {}", index, Entity::noun);
  return ids[ids.size() - 1 - back];
}

template <typename Entity>
std::string indexText(const EntityTable<Entity>& table, const EntityTable<Entity>* opened, Id<Entity> id) {
  if (opened && opened->find(id)) return std::to_string(id.value);
  const auto newer = std::ranges::count_if(table.ids(), [&](Id<Entity> other) { return other > id; });
  return newer == 0 ? "last" : fmt::format("last-{}", newer);
}

/// Puts ids in the place of `last`. Any other text stays as it is.
template <typename Entity>
std::string withIds(const Model& model, std::string_view text, std::string_view prefix,
                    EntityTable<Entity> Subgraph::*table) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3 || parts[0] != prefix || !isIndex(parts[1]) || !isIndex(parts.back()))
    return std::string(text);
  const SubgraphId subgraph = parts.size() == 3 ? idAt(model.subgraphs, parts[1]) : SubgraphId(0);
  return fmt::format("{}:{}:{}", prefix, subgraph.value, idAt(model.subgraphs[subgraph].*table, parts.back()).value);
}

OperatorId producerOf(const Subgraph& subgraph, TensorId tensor) {
  for (const OperatorId id : subgraph.order)
    if (std::ranges::count(subgraph.operators[id].outputs, tensor) > 0) return id;
  return {};
}

/// Whether the name means this tensor alone, and comes through a text file unchanged.
bool isKnownByName(const Model& model, TensorRef ref) {
  const Tensor* tensor = model.find(ref);
  if (!tensor) return false;
  const std::string& name = tensor->name;
  if (name.empty() || name == "none" || name == "new" || name.starts_with("--") ||
      !std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; }))
    return false;
  try {
    return findTensor(model, name) == ref;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

TensorRef findTensor(const Model& model, std::string_view text) {
  return resolveTensor(model, withIds(model, text, "t", &Subgraph::tensors));
}

OperatorRef findOperator(const Model& model, std::string_view text) {
  if (!text.starts_with(producerPrefix))
    return resolveOperator(model, withIds(model, text, "op", &Subgraph::operators));
  const TensorRef tensor = findTensor(model, text.substr(producerPrefix.size()));
  const OperatorId producer = producerOf(model.subgraphs[tensor.subgraph], tensor.id);
  require(static_cast<bool>(producer), "no operator writes {}", describe(model, tensor));
  return {tensor.subgraph, producer};
}

SubgraphId findSubgraph(const Model& model, std::string_view text) {
  if (const bool prefixed = text.starts_with("sg:"); prefixed ? isIndex(text.substr(3)) : isNumber(text)) {
    const SubgraphId id = idAt(model.subgraphs, text.substr(prefixed ? 3 : 0));
    require(model.subgraphs.find(id) != nullptr, "there is no subgraph {}", id.value);
    return id;
  }
  std::vector<SubgraphId> named = model.subgraphs.ids();
  std::erase_if(named, [&](SubgraphId id) { return model.subgraphs[id].name != text; });
  require(!named.empty(), "there is no subgraph named '{}'", printable(text));
  require(named.size() == 1, "{} subgraphs are named '{}'; give one as sg:{}", named.size(), printable(text),
          named.front().value);
  return named.front();
}

std::string portableReference(const Model& model, const Model& opened, const EntityRef& entity) {
  const auto subgraphText = [&](SubgraphId id) { return indexText(model.subgraphs, &opened.subgraphs, id); };
  if (const auto* subgraph = std::get_if<SubgraphId>(&entity)) return "sg:" + subgraphText(*subgraph);
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) {
    if (isKnownByName(model, *tensor)) return model[*tensor].name;
    const Subgraph* original = opened.subgraphs.find(tensor->subgraph);
    return fmt::format(
        "t:{}:{}", subgraphText(tensor->subgraph),
        indexText(model.subgraphs[tensor->subgraph].tensors, original ? &original->tensors : nullptr, tensor->id));
  }
  const auto op = std::get<OperatorRef>(entity);
  const Subgraph& subgraph = model.subgraphs[op.subgraph];
  for (const TensorId output : model[op].outputs)
    if (isKnownByName(model, {op.subgraph, output}) && producerOf(subgraph, output) == op.id)
      return std::string(producerPrefix) + subgraph.tensors[output].name;
  const Subgraph* original = opened.subgraphs.find(op.subgraph);
  return fmt::format("op:{}:{}", subgraphText(op.subgraph),
                     indexText(subgraph.operators, original ? &original->operators : nullptr, op.id));
}

}  // namespace flatlens

#include "core/tools/edit/edit_references.h"

#include "core/base/text.h"
#include "core/model/connections.h"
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
  size_t newer = 0;
  for (size_t other = id.value + 1; other < table.idLimit(); ++other) newer += table.find(Id<Entity>(other)) != nullptr;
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

/// Goes through the model once, however many entities an edit names.
class PortableNames {
 public:
  PortableNames(const Model& model, const Model& opened, const std::vector<EntityRef>& entities)
      : model_(model), opened_(opened) {
    const auto want = [&](TensorRef ref) {
      if (const Tensor* tensor = model.find(ref)) bearers_[tensor->name] = 0;
    };
    for (const EntityRef& entity : entities) {
      if (const auto* tensor = std::get_if<TensorRef>(&entity)) want(*tensor);
      if (const auto* op = std::get_if<OperatorRef>(&entity))
        for (const TensorId output : model[*op].outputs) want({op->subgraph, output});
    }
    if (bearers_.empty()) return;
    for (const SubgraphId subgraph : model.subgraphs.ids()) {
      const EntityTable<Tensor>& tensors = model.subgraphs[subgraph].tensors;
      for (const TensorId id : tensors.ids())
        if (const auto wanted = bearers_.find(tensors[id].name); wanted != bearers_.end()) ++wanted->second;
    }
  }

  std::string operator()(std::monostate /*model*/) const { return {}; }
  std::string operator()(SubgraphId id) const { return "sg:" + indexText(model_.subgraphs, &opened_.subgraphs, id); }

  std::string operator()(TensorRef ref) const {
    return isKnownByName(ref) ? model_[ref].name : byIndex("t", &Subgraph::tensors, ref);
  }

  std::string operator()(OperatorRef ref) {
    const Subgraph& subgraph = model_.subgraphs[ref.subgraph];
    const Connections& connections = connections_.try_emplace(ref.subgraph, subgraph).first->second;
    for (const TensorId output : model_[ref].outputs)
      if (isKnownByName({ref.subgraph, output}) && connections.producer(output) == ref.id)
        return std::string(producerPrefix) + subgraph.tensors[output].name;
    return byIndex("op", &Subgraph::operators, ref);
  }

 private:
  template <typename Entity, typename Ref>
  std::string byIndex(std::string_view prefix, EntityTable<Entity> Subgraph::*table, Ref ref) const {
    const Subgraph* original = opened_.subgraphs.find(ref.subgraph);
    return fmt::format(
        "{}:{}:{}", prefix, indexText(model_.subgraphs, &opened_.subgraphs, ref.subgraph),
        indexText(model_.subgraphs[ref.subgraph].*table, original ? &(original->*table) : nullptr, ref.id));
  }

  /// Whether the name means this tensor alone, and comes through a text file unchanged.
  bool isKnownByName(TensorRef ref) const {
    const Tensor* tensor = model_.find(ref);
    if (!tensor) return false;
    const std::string& name = tensor->name;
    const bool hasOtherMeaning =
        name.empty() || name == "none" || name == "new" || name.starts_with("--") || name.starts_with("t:");
    return !hasOtherMeaning && bearers_.at(name) == 1 &&
           std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; });
  }

  const Model& model_;
  const Model& opened_;
  std::unordered_map<std::string_view, int> bearers_;  ///< how many tensors have each name that may be needed
  std::map<SubgraphId, Connections> connections_;
};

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

std::vector<std::string> portableReferences(const Model& model, const Model& opened,
                                            const std::vector<EntityRef>& entities) {
  PortableNames names(model, opened, entities);
  std::vector<std::string> references;
  references.reserve(entities.size());
  for (const EntityRef& entity : entities) references.push_back(std::visit(names, entity));
  return references;
}

}  // namespace flatlens

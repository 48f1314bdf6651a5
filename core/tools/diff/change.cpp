#include "core/tools/diff/change.h"

#include "core/base/text.h"
#include "core/model/name_groups.h"
#include "core/model/references.h"

namespace flatlens {

ChangeKinds parseChangeKinds(std::string_view list) {
  ChangeKinds kinds;
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view name = trimmed(piece);
    const auto* found = std::ranges::find(changeKindNames, name);
    if (name == "all")
      kinds.set();
    else if (found != changeKindNames.end())
      kinds.set(found - changeKindNames.begin());
    else
      fail("'{}' is no kind of change; the kinds are {} and all", printable(name), fmt::join(changeKindNames, ", "));
  }
  return kinds;
}

std::string entityReference(const EntityRef& entity) { return entity.index() == 0 ? "" : locationText(entity); }

std::string entityTitle(const Model& model, const EntityRef& entity) {
  if (const auto* op = std::get_if<OperatorRef>(&entity)) {
    const std::string_view name = operatorName(model.subgraphs[op->subgraph], model[*op]);
    return printable(name.empty() ? model[*op].type() : fmt::format("{} {}", model[*op].type(), name));
  }
  if (const auto* ref = std::get_if<TensorRef>(&entity)) {
    const Tensor* tensor = model.find(*ref);
    // Converters join the names of all that they fused.
    return tensor ? printable(tensor->name.substr(0, tensor->name.find(';', 1))) : "(no such tensor)";
  }
  if (const auto* subgraph = std::get_if<SubgraphId>(&entity)) return describe(model, *subgraph);
  return "model";
}

std::string changeText(const Change& change) {
  std::vector<std::string> parts;
  if (const auto& weights = change.weights)
    parts.push_back(fmt::format("{} of {} changed, by at most {:.4g} and {:.4g} on average", weights->changed,
                                counted(weights->elements, "element"), weights->largest, weights->mean));
  for (const auto& [field, values] : change.details) {
    const auto text = [](const std::optional<std::string>& value) {
      return !value ? "(none)" : value->empty() ? "(empty)" : printable(*value);
    };
    parts.push_back(fmt::format("{}: {} → {}", printable(field), text(values[SideA]), text(values[SideB])));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace flatlens

#pragma once

#include <variant>

#include "core/model/id.h"

namespace flatlens {

/// Something that can be selected or have a problem. The empty alternative is the model as a whole.
using EntityRef = std::variant<std::monostate, SubgraphId, OperatorRef, TensorRef>;

/// "none" for the model.
inline SubgraphId owningSubgraph(const EntityRef& entity) {
  if (const auto* op = std::get_if<OperatorRef>(&entity)) return op->subgraph;
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) return tensor->subgraph;
  const auto* subgraph = std::get_if<SubgraphId>(&entity);
  return subgraph ? *subgraph : SubgraphId();
}

}  // namespace flatlens

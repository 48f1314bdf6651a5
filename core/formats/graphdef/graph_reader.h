#pragma once

#include <optional>

#include "core/model/model.h"

namespace flatlens {

/// Reads a GraphDef or the graph of a SavedModel, binary or text, as core/model/graph_nodes.h describes. Gives nothing
/// for bytes that do not begin like one, and fails for one that is damaged or past a limit.
std::optional<Model> readGraphDef(const Bytes& bytes);

}  // namespace flatlens

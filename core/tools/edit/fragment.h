#pragma once

#include <set>

#include "core/tools/edit/edit.h"

// Parts of a model as models of their own.
namespace flatlens {

/// The `extract` edit that keeps these operators.
Edit extractionOf(SubgraphId subgraph, const std::set<OperatorId>& operators);

/// The operators, their constants and the subgraphs that they call, as the model file that `paste` takes.
Bytes copyOperators(const Model& model, SubgraphId subgraph, const std::set<OperatorId>& operators);

}  // namespace flatlens

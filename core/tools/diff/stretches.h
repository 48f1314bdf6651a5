#pragma once

#include <map>
#include <set>

#include "core/model/model.h"

namespace flatlens {

/// Replaces each run of operators by one, except for the `marked`, their neighbours and the `kept`. Of many inputs and
/// outputs, those that only runs touch are left out, unless they are `keptPorts`. Returns the members of each run.
std::map<OperatorId, std::vector<OperatorId>> collapseStretches(const Model& model, Subgraph& graph,
                                                                const std::set<OperatorId>& marked,
                                                                const std::set<OperatorId>& kept,
                                                                const std::set<TensorId>& keptPorts);

}  // namespace flatlens

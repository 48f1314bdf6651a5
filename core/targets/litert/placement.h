#pragma once

#include "core/targets/target.h"

namespace flatlens {

/// XNNPACK where it takes the operator, and the built-in kernels elsewhere.
Placements placeInLiteRt(const Model& model, SubgraphId subgraph, Processor processor);

/// The custom operators that it lacks and the files that it does not load. Its kernels' limits are in kernels.h.
std::vector<Problem> findLiteRtProblems(const Model& model);

}  // namespace flatlens

#pragma once

#include "core/targets/target.h"

namespace flatlens {

/// A delegate's nodes have XNNPACK's arithmetic on that processor, and the portable kernels the reference's.
Placements placeInExecuTorch(const Model& model, SubgraphId subgraph, Processor processor);

}  // namespace flatlens

#pragma once

#include "core/diff/matching.h"

namespace flatlens {

/// Fills in `match.tensors` from its operators and ports.
void matchTensors(Both<const Model*> models, SubgraphMatch& match);

/// By tensor id: whether an operator, a port or another tensor's quantization names it.
std::vector<bool> tensorsInUse(const Subgraph& subgraph);

}  // namespace flatlens

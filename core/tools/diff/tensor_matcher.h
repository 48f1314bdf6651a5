#pragma once

#include "core/tools/diff/matching.h"

namespace flatlens {

/// Fills in `match.tensors` from its operators and ports.
void matchTensors(Both<const Model*> models, SubgraphMatch& match);

}  // namespace flatlens

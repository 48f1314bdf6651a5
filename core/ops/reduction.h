#pragma once

#include "core/ops/op_context.h"

namespace flatlens {

/// For each axis of input 0, whether input 1 names it. Axes may repeat; those of a scalar are ignored.
std::vector<bool> reducedAxes(const OpContext& op);

}  // namespace flatlens

#pragma once

#include "core/ops/kernel_call.h"

namespace flatlens {

/// SPACE_TO_BATCH_ND, with `padding` where the input has no element.
void spaceToBatch(KernelCall& call, const Array& padding);

}  // namespace flatlens

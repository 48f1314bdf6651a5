#pragma once

#include "core/ops/op_spec.h"

// FULLY_CONNECTED with a `weights_format`.
namespace flatlens {

Evaluate prepareShuffledProduct(const KernelSetup& setup);
Explanation explainShuffledProduct(const KernelSetup& setup, int64_t element);

}  // namespace flatlens

#pragma once

#include "core/ops/kernel_call.h"

namespace flatlens::fast {

/// FULLY_CONNECTED, GELU and FULLY_CONNECTED in floats. The wide values between them stay in lanes, and in the cache.
EvaluateChain prepareFeedForward(std::span<const KernelSetup> chain, const simd::Routines& routines);

}  // namespace flatlens::fast

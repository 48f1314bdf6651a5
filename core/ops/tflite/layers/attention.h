#pragma once

#include "core/ops/kernel_call.h"

namespace flatlens::fast {

/// softmax(queries * keys + mask) * values in floats, without the keys at the end that the mask hides. In a language
/// model those are most of the cache.
EvaluateChain prepareAttention(std::span<const KernelSetup> chain, const simd::Routines& routines);

}  // namespace flatlens::fast

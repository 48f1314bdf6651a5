#pragma once

#include "core/ops/kernel_call.h"

// SUM and MEAN of quantized values, which runtimes rescale in several ways.
namespace flatlens {

/// How many elements go into each output.
int64_t reducedTerms(const KernelSetup& op);
/// Adds the stored values in 32 bits, and stores `finish(sum)`.
Evaluate sumQuantized(const KernelSetup& op, const std::function<int32_t(int32_t)>& finish);
/// Rescales the sum in fixed point.
Evaluate sumAndRescale(const KernelSetup& op, bool averages);
/// Rescales it in float32, with ties away from zero.
Evaluate sumInFloat32(const KernelSetup& op);

}  // namespace flatlens

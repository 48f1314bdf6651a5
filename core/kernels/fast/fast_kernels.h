#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/kernels/kernel.h"

// Kernels that give the reference kernels' results sooner; docs/fast-kernels.md has their design.
namespace flatlens {

/// The instruction sets that this CPU can run, best first: "avx512", "avx2", "portable".
std::vector<std::string_view> simdTargets();

/// The one that kernels are prepared for: that named by the environment variable FLATLENS_SIMD, or else the best.
/// Fails when the variable names one that this CPU cannot run.
std::string_view simdTarget();

/// Empty when no fast kernel covers the operator with these types and sizes.
Evaluate prepareFastKernel(const KernelSetup& setup, std::string_view target);

}  // namespace flatlens

#pragma once

#include "core/ops/declared_op.h"

// CMSIS-NN, for the DSP instructions of Cortex-M4, M7 and M33. It gives the same values as the plain kernels.
namespace flatlens {

/// Why TFLite Micro falls back on its own loops for the operator; empty when CMSIS-NN computes it.
std::string_view whyNotInCmsisNn(const DeclaredOp& op);

/// What a build with CMSIS-NN refuses that the plain one takes.
std::string_view cmsisNnObjection(const DeclaredOp& op);

/// The scratch buffers that it asks for to compute a convolution, a product or a pool.
std::vector<int64_t> cmsisNnScratch(const DeclaredOp& op);

}  // namespace flatlens

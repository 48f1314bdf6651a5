#pragma once

#include "core/kernels/explanation.h"
#include "core/ops/kernel_call.h"

// Using the kernel of any operator that has one.
namespace flatlens {

enum class KernelSet : uint8_t { Fast, Reference };

/// Fails when the operator has content that flatlens does not know, and that might change what it computes.
void requireKnownContent(const DeclaredOp& op);

/// Fails unless the kernel takes the type of the operator's data.
void requireKernelType(const OpContext& context, const KernelVariant& variant = referenceVariant);

/// Fails for whatever keeps the operator from running, short of its inputs' values and the limits of memory.
void checkKernel(const KernelSetup& setup);

/// A fast kernel where one is asked for and covers this case, else the reference kernel.
Evaluate prepareKernel(const KernelSetup& setup, KernelSet kernels);
/// Empty when no fast kernel covers the operator with these types and sizes.
Evaluate prepareFastKernel(const KernelSetup& setup, std::string_view instructionSet);

/// One evaluation with the reference kernel and no state. Throws Error or ValueNotKnown.
std::vector<ArrayPtr> evaluateOnce(const OpContext& context, const OutputTypes& types);

/// Fails when the operator cannot be explained or has no such element.
Explanation explainElement(const KernelSetup& setup, int64_t element);

}  // namespace flatlens

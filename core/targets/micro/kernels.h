#pragma once

#include <string>
#include <string_view>

#include "core/ops/declared_op.h"
#include "core/targets/target.h"

// TFLite Micro's reference kernels, as of October 2026.
namespace flatlens {

/// What follows "Add" in the resolver's method for this type of operator. Empty when there is no kernel.
std::string_view microResolverMethod(std::string_view operatorType);

/// What the kernel objects to, as in "takes no UINT8 input". Empty when it is not known to object.
std::string microKernelObjection(const DeclaredOp& op, const Target& target);
/// What it gets wrong without a word, in a way that flatlens follows, as in "ignores the activation".
std::string_view microKernelMistake(const DeclaredOp& op);

/// Whether its planner follows the operator into the subgraphs that it calls.
bool isPlannedCall(const Operator& op);

}  // namespace flatlens

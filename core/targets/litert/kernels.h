#pragma once

#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"

// Where the built-in kernels of LiteRT 2.4 take less than flatlens computes, as observed.
namespace flatlens {

/// Whether it has a kernel for the type of the operator's data.
bool liteRtTakesType(const DeclaredOp& op, const OpSpec& spec);

/// Why the kernel refuses this form of the operator or gets it wrong, as in "takes at most 5 axes". Empty when nothing
/// is known against it.
std::string_view liteRtObjection(const DeclaredOp& op, const OpSpec& spec);

}  // namespace flatlens

#pragma once

#include "core/ops/declared_op.h"
#include "core/targets/target.h"

namespace flatlens {

/// How LiteRT's optimized built-in kernel computes the operator.
KernelVariant builtinVariant(const DeclaredOp& op, Processor processor);

}  // namespace flatlens

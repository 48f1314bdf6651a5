#pragma once

#include "core/formats/executorch/value_scope.h"

namespace flatlens::et {

/// The operator for a call of that kernel: tensors become operands, and other arguments custom options, by name.
Operator readKernelCall(ProgramBuilder& builder, ValueScope& scope, const Record& kernel,
                        std::vector<int64_t> arguments);

}  // namespace flatlens::et

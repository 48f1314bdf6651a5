#pragma once

#include <string>
#include <string_view>

#include "core/ops/op_spec.h"

namespace flatlens {

/// An operator's type in a spelling that all formats share: Conv2D and CONV_2D are both "conv2d".
std::string operatorKind(std::string_view type);

/// The kind of the activation that is fused into the operator; empty when there is none.
std::string fusedActivationKind(const Operator& op);

}  // namespace flatlens

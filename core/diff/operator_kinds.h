#pragma once

#include <string>
#include <string_view>

#include "core/model/model.h"

namespace flatlens {

/// An operator's type in a spelling that all formats share: Conv2D and CONV_2D are both "conv2d".
std::string operatorKind(std::string_view type);

/// What an operator is to converters, which add and drop all but layers as they see fit.
enum class OperatorRole : uint8_t {
  Layer,
  Source,      ///< a GraphDef's node for a constant or an input
  Conversion,  ///< hands on the same real values
  Activation,  ///< can be fused into the operator before it
  Bias,        ///< can be folded into the weights of the operator before it
};

OperatorRole operatorRole(std::string_view kind);

/// The kind of the activation that is fused into the operator; empty when there is none.
std::string fusedActivationKind(const Operator& op);

}  // namespace flatlens

#pragma once

#include <string_view>

#include "core/schema/element_type.h"

namespace flatlens {

/// Whether LiteRT is known to have no kernel of the operator for a first input of that type. It is known for the
/// common types and the operators that take only some of them.
bool liteRtLacksKernel(std::string_view operatorType, ElementType input);

}  // namespace flatlens

#pragma once

#include <variant>

#include "core/model/id.h"

namespace flatlens {

/// Something that can be selected or have a problem. The empty alternative is the model as a whole.
using EntityRef = std::variant<std::monostate, SubgraphId, OperatorRef, TensorRef>;

}  // namespace flatlens

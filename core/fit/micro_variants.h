#pragma once

#include <string_view>

#include "core/model/model.h"

namespace flatlens {

/// Why TFLite Micro's kernel refuses this form of an operator whose types it takes, or silently gets it wrong, as in
/// "has no peepholes". Empty when nothing is known against it.
std::string_view microVariantObjection(const Model& model, const Subgraph& subgraph, const Operator& op);

}  // namespace flatlens

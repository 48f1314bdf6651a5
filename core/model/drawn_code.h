#pragma once

#include <limits>

#include "core/model/model.h"

namespace flatlens {

/// The `OperatorCode::builtin` of an operator that exists only in a drawing. Its id means nothing to the user, so its
/// card shows `OperatorCode::custom` in that place.
inline constexpr int32_t drawnOnlyCode = std::numeric_limits<int32_t>::min();

}  // namespace flatlens

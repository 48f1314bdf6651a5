#pragma once

#include "core/model/model.h"

namespace flatlens {

/// Fails on options that ONE's kernel ignores, where following them would give another result.
void requireUnambiguousGru(const Record& options, const Shape& input);

}  // namespace flatlens

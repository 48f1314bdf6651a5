#pragma once

#include "core/targets/target.h"

namespace flatlens::cli {

/// Prints the problems that edits caused, and fails on an error unless `force`.
void requireNoNewErrors(const Model& before, const Model& edited, bool force, const Target& target = referenceTarget);

}  // namespace flatlens::cli

#pragma once

#include "app/cli/output.h"
#include "core/runtime/profile.h"

namespace flatlens::cli {

Json profileJson(const Model& model, const Profile& profile);

/// A row for each operator, then one for each type, slowest first.
void printProfile(const Model& model, const Profile& profile);

}  // namespace flatlens::cli

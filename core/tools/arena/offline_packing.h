#pragma once

#include "core/tools/fit/arena_plan.h"

namespace flatlens {

/// Gives the model the metadata OfflineMemoryAllocation, with the tightest packing that `rounds` attempts find.
/// `plan` is the model's own, without such metadata.
void addOfflinePlan(Model& model, const ArenaPlan& plan, int rounds, const Progress& progress);

}  // namespace flatlens

#pragma once

#include <optional>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

inline constexpr int32_t offsetPlannedAtRunTime = -1;

/// The offsets in the metadata OfflineMemoryAllocation, one for each tensor of each subgraph; none without such
/// metadata. Nothing when the metadata does not fit the model.
std::optional<std::vector<int32_t>> offlineOffsets(const Model& model);

}  // namespace flatlens

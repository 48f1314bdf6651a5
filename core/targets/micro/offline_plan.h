#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/model/model.h"

namespace flatlens {

inline constexpr std::string_view offlinePlanName = "OfflineMemoryAllocation";
inline constexpr int32_t offsetPlannedAtRunTime = -1;

/// The offsets in the metadata OfflineMemoryAllocation, one for each tensor of each subgraph; none without such
/// metadata. Nothing when the metadata does not fit the model.
std::optional<std::vector<int32_t>> offlineOffsets(const Model& model);

/// That metadata for these offsets. The other tensors are planned at run time.
Bytes offlinePlanContent(const Model& model, const std::map<TensorRef, int32_t>& offsets);

}  // namespace flatlens

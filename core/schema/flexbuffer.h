#pragma once

#include <optional>

#include <flatbuffers/flexbuffers.h>

#include "core/base/bytes.h"

namespace flatlens {

/// Custom options are any bytes at all, so nothing may read them as a FlexBuffer without this check. What passes can be
/// walked whole, in a time that its size bounds.
std::optional<flexbuffers::Reference> verifiedFlexRoot(const Bytes& bytes);

/// As `AsInt64`, which is undefined for a float that no integer holds. Here that gives the lowest one.
int64_t flexInteger(const flexbuffers::Reference& value);

}  // namespace flatlens

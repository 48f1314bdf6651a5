#pragma once

#include <optional>

#include <flatbuffers/flexbuffers.h>

#include "core/base/bytes.h"

namespace flatlens {

/// Custom options are any bytes at all, so nothing may read them as a FlexBuffer without this check.
inline std::optional<flexbuffers::Reference> verifiedFlexRoot(const Bytes& bytes) {
  std::vector<uint8_t> visited;
  if (bytes.size() < 3 || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited))
    return std::nullopt;
  return flexbuffers::GetRoot(bytes.data(), bytes.size());
}

}  // namespace flatlens

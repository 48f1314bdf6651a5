#pragma once

#include <optional>
#include <vector>

#include "core/base/bytes.h"

// A zip archive that follows other bytes, such as a flatbuffer. libzip neither finds one nor moves it.
namespace flatlens {

struct ZipPlace {
  uint64_t origin = 0;  ///< what its offsets count from
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t entries = 0;
  std::vector<std::pair<uint64_t, size_t>> offsets;  ///< the position and the width of each that it stores
};

/// Nothing unless the bytes end in a whole directory.
std::optional<ZipPlace> findZip(const Bytes& bytes);

/// The archive alone, with the offsets that it needs to begin at `position` in a file.
Bytes zipMovedTo(const Bytes& bytes, const ZipPlace& place, uint64_t position);

}  // namespace flatlens

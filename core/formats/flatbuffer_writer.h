#pragma once

#include "core/schema/record.h"

namespace flatlens {

/// Writes exactly the fields that the records hold. `identifier` has four letters, or is null.
/// Fails when the result would pass the 2 GiB that a flatbuffer can hold.
Bytes buildFlatbuffer(const Record& root, const char* identifier);

}  // namespace flatlens

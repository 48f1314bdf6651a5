#pragma once

#include <string>

#include "core/formats/flatbuffer/model_schema.h"

// Flatbuffers as the JSON that flatc reads and writes.
namespace flatlens {

/// Exactly the stored fields, with floats in the fewest digits that give the same bits.
std::string recordJson(const Record& record);

/// The flatbuffer for a model's JSON. That has no identifier, so `formatOfJson` chooses.
Bytes flatbufferFromJson(std::string_view json, const std::string& path);

/// Told by a name that ends in .tflite.json or .circle.json, and otherwise by the version, which is 3 in TFLite.
const Format* formatOfJson(const std::string& path, int64_t version);

/// Circle's schema has names of its own for a few things in the tables that both formats share.
std::string_view circleFieldName(std::string_view name);

}  // namespace flatlens

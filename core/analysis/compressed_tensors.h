#pragma once

#include <map>

#include "core/model/model.h"

namespace flatlens {

inline constexpr std::string_view compressionMetadataName = "COMPRESSION_METADATA";

/// The tensors that TFLite Micro's compression metadata lists, each with the buffer of its table of values.
/// Their own data are indices into that table. Metadata that cannot be read lists none.
std::map<TensorRef, BufferId> compressedTensors(const Model& model);

}  // namespace flatlens

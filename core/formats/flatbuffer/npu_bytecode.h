#pragma once

#include <optional>

#include "core/model/model.h"

// Models compiled for an NPU point at bytecode past the flatbuffer from places that no schema describes.
namespace flatlens {

struct FileRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// A DISPATCH_OP keeps the range in its FlexBuffer custom options.
std::optional<FileRange> dispatchBytecodeRange(const Operator& op);
/// Options of the same length with another offset.
Bytes withDispatchBytecodeOffset(const Bytes& customOptions, uint64_t offset);

/// Older files keep it as padded decimal text, in the metadata entry of this name.
inline constexpr std::string_view bytecodeMetadataName = "NPU_BYTE_CODE";
std::optional<FileRange> metadataBytecodeRange(const Bytes& metadata);
Bytes withMetadataBytecodeOffset(const Bytes& metadata, uint64_t offset);

}  // namespace flatlens

#pragma once

#include "core/tensor/array.h"

// Circle's GGML types: blocks of 32 elements along the last axis, each with its own scale.
namespace flatlens {

bool isGgml(ElementType type);

/// The type of a tensor's value: FLOAT32 for GGML blocks, else the type itself.
ElementType valueType(ElementType declared);

/// Fails when the last axis is no whole number of blocks.
uint64_t ggmlByteCount(const ArrayType& type);

/// The real values, as FLOAT32. Fails when the data is too short.
Array decodeGgml(const ArrayType& type, const Bytes& data);

}  // namespace flatlens

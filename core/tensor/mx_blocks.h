#pragma once

#include "core/tensor/array.h"
#include "core/tensor/quantization.h"

// Circle's microscaling types. Only computed tensors have them, and their values are held as FLOAT32.
namespace flatlens {

inline bool isMx(ElementType type) { return type == ElementType::MxFp4 || type == ElementType::MxInt8; }

/// The nearest values that the tensor can hold, where 32 elements along its axis share a power of two as their scale.
Array roundedToMx(const Array& value, ElementType type, const Quantization& quantization);

}  // namespace flatlens

#pragma once

#include <optional>

#include "core/tensor/array.h"
#include "core/tools/edit/editing.h"

// Putting numbers into constants, never losing more than the type's own rounding.
namespace flatlens {

/// Fails on a value that the type cannot hold: out of range, or a fraction for an integer.
void storeNumber(Array& array, int64_t index, double value);
/// The same from text, which is exact for 64-bit integers too.
void storeText(Array& array, int64_t index, std::string_view text);
/// The same numbers in another type.
Array castArray(const Array& array, ElementType type);

/// The reals in a type, with the tensor's quantization. Notes how many were clipped.
Array quantizedConstant(Editing& editing, TensorRef ref, ElementType type, const Array& reals);

/// Integers as an array of the type and shape of `like`, which is INT32 or INT64.
Array integersLike(const Array& like, const std::vector<int64_t>& values);

}  // namespace flatlens

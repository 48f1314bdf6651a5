#pragma once

#include <optional>

#include "core/model/array.h"
#include "core/model/model.h"

// Putting numbers into constants, never losing more than the type's own rounding.
namespace flatlens {

/// Fails on a value that the type cannot hold: out of range, or a fraction for an integer.
void storeNumber(Array& array, int64_t index, double value);
/// The same from text, which is exact for 64-bit integers too.
void storeText(Array& array, int64_t index, std::string_view text);
/// The same numbers in another type.
Array castArray(const Array& array, ElementType type);

/// Stores the nearest step of the quantization. False when the value lay outside its range and was clipped.
bool storeReal(Array& array, int64_t index, double value, const Quantization& quantization);

/// Integers as an array of the type and shape of `like`, which is INT32 or INT64.
Array integersLike(const Array& like, const std::vector<int64_t>& values);

}  // namespace flatlens

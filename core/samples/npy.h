#pragma once

#include <string>
#include <vector>

#include "core/tensor/array.h"

// NumPy's .npy and .npz files.
namespace flatlens {

struct NamedArray {
  std::string name;
  Array array;
};

bool isNpy(const Bytes& bytes);
bool isNpz(const Bytes& bytes);

/// Takes either order and either endianness. Text (`S` and `U`) becomes STRING without its padding.
Array parseNpy(const Bytes& bytes);
/// The type of a file that starts so, and where its elements begin, if they can be read as they lie.
std::optional<std::pair<ArrayType, uint64_t>> plainNpyLayout(const Bytes& start);
/// Packed integers are written a byte each, BFLOAT16 as float32, strings as fixed-width bytes.
Bytes writeNpy(const Array& array);

std::vector<NamedArray> parseNpz(const Bytes& bytes);
/// In the given order. A name that is empty or already used gets its position added.
Bytes writeNpz(const std::vector<NamedArray>& arrays);

}  // namespace flatlens

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/element_type.h"

namespace flatlens {

using Shape = std::vector<int32_t>;

/// Fails on a negative size and on a count that overflows.
int64_t elementCount(std::span<const int32_t> shape);

/// A computed size as a dimension. Fails when it is negative or does not fit.
int32_t toDimension(int64_t size);

/// "[1,96,96,3]".
std::string shapeText(std::span<const int32_t> shape);

struct ArrayType {
  ElementType element = ElementType::Float32;
  Shape shape;

  /// "INT8[1,96,96,3]".
  std::string text() const;
  /// In memory, for any type but strings.
  int64_t byteCount() const { return elementCount(shape) * elementSize(element); }
  bool operator==(const ArrayType&) const = default;
};

}  // namespace flatlens

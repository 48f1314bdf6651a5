#pragma once

#include "core/tensor/array.h"

namespace flatlens {

/// A complex array as one flat list of real and imaginary parts in turn, sharing its bytes. Any other as it is.
inline Array complexParts(const Array& array) {
  const bool single = array.type() == ElementType::Complex64;
  if (!single && array.type() != ElementType::Complex128) return array;
  return {{single ? ElementType::Float32 : ElementType::Float64, {toDimension(2 * array.size())}}, array.bytes()};
}

}  // namespace flatlens

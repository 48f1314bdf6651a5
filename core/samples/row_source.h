#pragma once

#include <functional>

#include "core/tensor/array.h"

namespace flatlens {

/// An array that is read a few rows at a time, from any thread.
struct RowSource {
  ArrayType type;
  /// Entries of the first axis, as a flat array.
  std::function<Array(int64_t first, int64_t count)> read;
  std::vector<std::string> columnNames;  ///< of a table that has them

  int64_t rows() const { return type.shape.empty() ? 0 : type.shape.front(); }
  Shape rowShape() const { return {type.shape.begin() + (type.shape.empty() ? 0 : 1), type.shape.end()}; }
};

RowSource rowsOfArray(const Array& array);
RowSource rowsOfNpy(const std::string& path);
/// FLOAT64 with two axes. Fails when its rows differ in length.
RowSource rowsOfTable(const std::string& path);

}  // namespace flatlens

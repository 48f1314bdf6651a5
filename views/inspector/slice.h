#pragma once

#include "core/tensor/shape.h"

namespace flatlens {

/// A plane through a tensor of any rank: one axis down, one across, and the others held at the cursor.
struct Slice {
  /// Stands for an axis of size 1 that the tensor does not have.
  static constexpr int noAxis = -1;

  Shape shape;
  Shape cursor;
  int rowAxis = noAxis;
  int columnAxis = noAxis;

  /// Height by width for what looks like a batch of pictures, else the last two axes longer than 1.
  static Slice fitting(const Shape& shape);

  int size(int axis) const { return axis == noAxis ? 1 : shape[axis]; }
  int at(int axis) const { return axis == noAxis ? 0 : cursor[axis]; }
  int64_t stride(int axis) const;
  void move(int axis, int position);

  /// Row-major indices: of the cursor, and of a cell of the plane.
  int64_t cursorIndex() const;
  int64_t index(int row, int column) const;

  /// Outside the plane: the longest axis, and the last one with 3 or 4 entries. Either may be `noAxis`.
  int tileAxis() const;
  int colourAxis() const;

  bool operator==(const Slice&) const = default;
};

}  // namespace flatlens

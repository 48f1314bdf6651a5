#pragma once

#include <functional>

#include "core/tensor/shape.h"

namespace flatlens {

/// Walks a shape in row-major order together with operands that are stretched to it, in runs as long as possible.
class BroadcastWalk {
 public:
  /// Each operand's shape must broadcast to `shape`.
  BroadcastWalk(const Shape& shape, std::span<const Shape> operands);

  int64_t runLength() const { return axes_[0].size; }
  /// How far the operand moves for each element of a run: 1, or 0 where it is stretched.
  int64_t step(size_t operand) const { return axes_[0].strides[operand]; }
  /// How many runs follow each other with the operands moving evenly, and by how much.
  int64_t evenRuns() const { return axes_.size() > 1 ? axes_[1].size : 1; }
  int64_t runStep(size_t operand) const { return axes_.size() > 1 ? axes_[1].strides[operand] : 0; }
  /// The operand's element that belongs to an element of the whole.
  int64_t offset(size_t operand, int64_t index) const;

  /// Gives the index of each run's first element, and each operand's offset there.
  void forEachRun(const std::function<void(int64_t first, std::span<const int64_t> offsets)>& visit) const;

 private:
  struct Axis {
    int64_t size;
    std::vector<int64_t> strides;
  };

  std::vector<Axis> axes_;  ///< innermost first, with neighbours merged where no operand tells them apart
  int64_t count_;
};

}  // namespace flatlens

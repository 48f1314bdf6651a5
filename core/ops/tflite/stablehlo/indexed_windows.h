#pragma once

#include "core/kernels/strided_view.h"
#include "core/ops/op_context.h"

namespace flatlens {

/// What STABLEHLO_GATHER and STABLEHLO_SCATTER share: each index vector starts a window in the operand, and one
/// tensor, the result or the updates, holds all those windows.
struct IndexedWindows {
  /// An axis of the tensor of windows runs either along the operand or through the index vectors.
  struct Axis {
    int operandAxis = -1;
    int64_t indexStride = 0;
  };

  Shape shape;
  std::vector<Axis> axes;
  std::vector<int64_t> indexedAxes;  ///< the operand's axis for each number of an index vector
  int64_t vectorStride = 0;          ///< between those numbers
};

IndexedWindows gatherWindows(const OpContext& c);
IndexedWindows scatterWindows(const OpContext& c);

}  // namespace flatlens

#include "core/ops/tflite/stablehlo/indexed_windows.h"

#include <set>

#include "core/ops/expectations.h"

namespace flatlens {
namespace {

std::set<int64_t> axesOption(const OpContext& c, std::string_view option, int64_t rank) {
  const std::vector<int64_t> listed = c.options().integers(option);
  std::set<int64_t> axes(listed.begin(), listed.end());
  require(axes.size() == listed.size() && (axes.empty() || (*axes.begin() >= 0 && *axes.rbegin() < rank)),
          "its {} [{}] are not different axes of a tensor of rank {}", option, fmt::join(listed, ","), rank);
  return axes;
}

/// Leaves the sizes of the axes that run along the operand to the caller.
IndexedWindows arrangeWindows(const OpContext& c, std::string_view windowOption, std::string_view droppedOption,
                              std::string_view indexedOption) {
  expectIntegers(c, 1);
  const int64_t vectorAxis = c.options().integer("index_vector_dim");
  require(vectorAxis >= 0 && vectorAxis <= c.rank(1), "its index_vector_dim {} does not fit indices of rank {}",
          vectorAxis, c.rank(1));
  StridedView indices(c.shape(1));
  if (vectorAxis == c.rank(1)) indices.appendAxis(1, 0);

  IndexedWindows windows;
  axesOption(c, indexedOption, c.rank(0));
  windows.indexedAxes = listOption(c, indexedOption, indices.shape[vectorAxis]);
  windows.vectorStride = indices.strides[vectorAxis];

  const std::set<int64_t> dropped = axesOption(c, droppedOption, c.rank(0));
  const int64_t windowRank = c.rank(0) - std::ssize(dropped);
  const int64_t rank = std::ssize(indices.shape) - 1 + windowRank;
  const std::set<int64_t> alongOperand = axesOption(c, windowOption, rank);
  require(std::ssize(alongOperand) == windowRank, "its {} and {} do not add up to the operand's rank {}", windowOption,
          droppedOption, c.rank(0));
  for (int axis = 0, operandAxis = 0, indexAxis = 0; axis < rank; ++axis) {
    if (alongOperand.contains(axis)) {
      while (dropped.contains(operandAxis)) ++operandAxis;
      windows.shape.push_back(0);
      windows.axes.push_back({.operandAxis = operandAxis++});
    } else {
      if (indexAxis == vectorAxis) ++indexAxis;
      windows.shape.push_back(indices.shape[indexAxis]);
      windows.axes.push_back({.indexStride = indices.strides[indexAxis++]});
    }
  }
  return windows;
}

}  // namespace

IndexedWindows gatherWindows(const OpContext& c) {
  IndexedWindows windows = arrangeWindows(c, "offset_dims", "collapsed_slice_dims", "start_index_map");
  const std::vector<int64_t> sizes = listOption(c, "slice_sizes", c.rank(0));
  for (int axis = 0; axis < c.rank(0); ++axis)
    require(sizes[axis] >= 0 && sizes[axis] <= c.shape(0)[axis], "a slice of size {} does not fit axis {} of size {}",
            sizes[axis], axis, c.shape(0)[axis]);
  for (const int64_t axis : c.options().integers("collapsed_slice_dims"))
    require(sizes[axis] == 1, "axis {} is collapsed, so its slice size must be 1, not {}", axis, sizes[axis]);
  for (size_t axis = 0; axis < windows.axes.size(); ++axis)
    if (const int along = windows.axes[axis].operandAxis; along >= 0) windows.shape[axis] = toDimension(sizes[along]);
  return windows;
}

IndexedWindows scatterWindows(const OpContext& c) {
  IndexedWindows windows =
      arrangeWindows(c, "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims");
  const Shape& updates = c.shapeOfRank(2, static_cast<int>(windows.axes.size()));
  for (size_t axis = 0; axis < updates.size(); ++axis)
    if (windows.axes[axis].operandAxis >= 0) windows.shape[axis] = updates[axis];
  expectShape(c, 2, windows.shape);
  return windows;
}

}  // namespace flatlens

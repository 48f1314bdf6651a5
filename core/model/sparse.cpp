#include <numeric>

#include "core/model/constants.h"

namespace flatlens {
namespace {

struct SparseLevel {
  bool compressed = false;
  int64_t size = 0;    ///< how many indices there are at this level
  int64_t stride = 0;  ///< what one of them is worth in the dense tensor
  std::vector<int64_t> segments;
  std::vector<int64_t> indices;
};

/// The axes as they are traversed: the tensor's own, counted in blocks, and one more inside the blocks of each
/// axis in `block_map`.
std::vector<SparseLevel> sparseLevels(const Record& sparsity, const Shape& shape) {
  const std::vector<int64_t> order = sparsity.integers("traversal_order");
  const std::vector<int64_t> blockMap = sparsity.integers("block_map");
  const std::vector<Record>& metadata = sparsity.tables("dim_metadata");
  const size_t rank = shape.size();
  std::vector<int64_t> everyAxis(rank + blockMap.size());
  std::iota(everyAxis.begin(), everyAxis.end(), 0);
  require(blockMap.size() <= rank && std::ranges::is_permutation(order, everyAxis) && metadata.size() == order.size(),
          "its sparsity does not describe each of its {} axes once", everyAxis.size());

  std::vector<SparseLevel> axes(order.size());
  for (size_t axis = 0; axis < rank; ++axis)
    axes[axis] = {.size = shape[axis], .stride = elementCount(std::span(shape).subspan(axis + 1))};
  for (size_t level = 0; level < order.size(); ++level) {
    if (order[level] < static_cast<int64_t>(rank)) continue;
    const auto axis = static_cast<size_t>(blockMap[order[level] - rank]);
    const int64_t block = metadata[level].integer("dense_size");
    require(axis < rank && block > 0 && axes[axis].size % block == 0, "its sparse blocks do not divide its shape");
    axes[order[level]] = {.size = block, .stride = axes[axis].stride};
    axes[axis].size /= block;
    axes[axis].stride *= block;
  }

  std::vector<SparseLevel> levels;
  for (size_t level = 0; level < order.size(); ++level) {
    SparseLevel& next = levels.emplace_back(axes[order[level]]);
    next.compressed = metadata[level].integer("format") != 0;
    next.segments = metadata[level].table("array_segments").integers("values");
    next.indices = metadata[level].table("array_indices").integers("values");
  }
  return levels;
}

class SparseWalk {
 public:
  SparseWalk(std::vector<SparseLevel> levels, const Array& stored, Array& dense)
      : levels_(std::move(levels)), stored_(stored), dense_(dense), size_(elementSize(dense.type())) {}

  /// `parent` numbers the entries of the level above; at the bottom, that is the stored value's position.
  void visit(size_t depth, int64_t parent, int64_t offset) {
    if (depth == levels_.size()) {
      require(parent < stored_.size(), "its sparsity names more than the {} values it stores", stored_.size());
      std::memcpy(dense_.writableBytes() + offset * size_, stored_.bytes().data() + parent * size_, size_);
      return;
    }
    const SparseLevel& level = levels_[depth];
    if (!level.compressed) {
      for (int64_t i = 0; i < level.size; ++i) visit(depth + 1, parent * level.size + i, offset + i * level.stride);
      return;
    }
    require(parent + 1 < std::ssize(level.segments), "its sparse level {} has too few segments", depth);
    const int64_t begin = level.segments[parent];
    const int64_t end = level.segments[parent + 1];
    require(begin >= 0 && begin <= end && end <= std::ssize(level.indices), "its sparse level {} is damaged", depth);
    for (int64_t entry = begin; entry < end; ++entry) {
      const int64_t index = level.indices[entry];
      require(index >= 0 && index < level.size, "its sparse index {} is outside an axis of {}", index, level.size);
      visit(depth + 1, entry, offset + index * level.stride);
    }
  }

 private:
  std::vector<SparseLevel> levels_;
  const Array& stored_;
  Array& dense_;
  size_t size_;
};

}  // namespace

Array densify(const Record& sparsity, const Shape& shape, const Array& stored) {
  Array dense = Array::zeros({stored.type(), shape});
  if (dense.size() > 0) SparseWalk(sparseLevels(sparsity, shape), stored, dense).visit(0, 0, 0);
  return dense;
}

}  // namespace flatlens

#pragma once

#include "core/ops/declared_op.h"
#include "core/tools/fit/arena_plan.h"

namespace flatlens {

/// Blocks of an arena that share bytes, and so are placed as one.
struct BlockGroup {
  std::vector<ArenaBlock> blocks;  ///< with offsets from the group's start
  int64_t bytes = 0;
};

/// Whether the operator can write its output over that input.
bool worksInPlace(const DeclaredOp& op, size_t input);

/// Where its output lies in its first input, if it is a reshape or a slice of consecutive bytes.
std::optional<int64_t> offsetOfView(const DeclaredOp& op);

/// Lets reshapes and slices stay in their input, parts be computed inside their concatenation, and element-wise
/// operators work in place, wherever no value that is still needed is overwritten.
std::vector<BlockGroup> groupSharedBlocks(const Model& model, const ArenaPlan& plan);

}  // namespace flatlens

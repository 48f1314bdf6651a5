#pragma once

#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/model/model.h"

// Where TFLite Micro puts a model's activations: the head of its arena.
namespace flatlens {

/// One tick of the planner's clock. Called subgraphs have their steps inside those of the caller.
struct ArenaStep {
  SubgraphId subgraph;
  OperatorId op;          ///< "none" for the entry of the subgraph, where its inputs are written
  int64_t liveBytes = 0;  ///< of the blocks alive at this step
  /// Only the first step can be this. It holds the tensors that nothing writes, for which the planner still makes room.
  bool beforeStart = false;
};

/// A rectangle of the chart.
struct ArenaBlock {
  TensorRef tensor;
  int64_t offset = 0;
  int64_t bytes = 0;  ///< rounded up to 16
  int firstStep = 0;  ///< indices of `ArenaPlan::steps`; both ends are included
  int lastStep = 0;
  bool offline = false;  ///< the file gives the offset
};

struct ArenaPlan {
  int64_t bytes = 0;          ///< the highest end of a block
  int64_t peakLiveBytes = 0;  ///< the most that is alive at one step; the rest of `bytes` is gaps
  int peakStep = 0;           ///< the first such step
  int64_t variableBytes = 0;  ///< state that lasts between invocations; it lies in the tail, outside `bytes`
  bool offline = false;       ///< the file gives some offsets
  std::vector<ArenaStep> steps;
  std::vector<ArenaBlock> blocks;  ///< in the order of their tensors
  std::vector<std::string> notes;  ///< sentences on what makes this model's figure less certain; they hold its text

  /// What `check --max-arena` compares.
  int64_t leastArenaBytes() const { return bytes + variableBytes; }
};

/// What no plan includes, as a sentence to show beside it.
inline constexpr std::string_view arenaLeavesOut =
    "The real arena is larger: this leaves out kernels' scratch buffers and state, and the interpreter's records of "
    "tensors and operators, which depend on the target.";

/// "op:0:3 (CONV_2D)", "the entry of subgraph 1 'body'" or "tensors that nothing writes".
std::string describe(const Model& model, const ArenaStep& step);

/// Fails when there can be no plan, as for recursion or a tensor of impossible size.
ArenaPlan planArena(const Model& model, const Progress& progress = {});

}  // namespace flatlens

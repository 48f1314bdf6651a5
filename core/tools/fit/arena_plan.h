#pragma once

#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/model/entity.h"
#include "core/model/model.h"
#include "core/targets/target.h"

// The smallest arena in which TFLite Micro runs a model, and what lies where in it.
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
  OperatorId scratchOf;  ///< if set, the block is no tensor but that operator's scratch buffer, in `tensor.subgraph`

  EntityRef owner() const { return scratchOf ? EntityRef(OperatorRef{tensor.subgraph, scratchOf}) : tensor; }
};

struct ArenaPlan {
  const Target* target = nullptr;
  /// The smallest arena that works, which starts on a boundary of 16. With anything `missing`, only a lower bound.
  int64_t requiredBytes = 0;
  int64_t bytes = 0;           ///< the head: the highest end of a block
  int64_t peakLiveBytes = 0;   ///< the most that is alive at one step; the rest of `bytes` is gaps
  int peakStep = 0;            ///< the first such step
  int64_t variableBytes = 0;   ///< state that lasts between invocations; it lies in the tail, outside `bytes`
  int64_t recordBytes = 0;     ///< also in the tail: the interpreter's records of tensors and operators
  int64_t kernelBytes = 0;     ///< and what kernels keep, such as multipliers
  int64_t setupPeakBytes = 0;  ///< the most that it holds before the head is in use
  bool offline = false;        ///< the file gives some offsets
  std::vector<ArenaStep> steps;
  std::vector<ArenaBlock> blocks;    ///< in the order of their tensors, then the scratch buffers
  std::vector<std::string> missing;  ///< what flatlens cannot know, as in "the needs of CUSTOM:ethos-u"
  std::vector<std::string> notes;    ///< sentences on what makes this model's figure less certain; they hold its text

  int64_t runningBytes() const { return bytes + variableBytes + recordBytes + kernelBytes; }
  bool isExact() const { return missing.empty(); }
};

/// What the figure is, or what it lacks, as a sentence to show beside it.
std::string arenaCaveat(const ArenaPlan& plan);

/// The tensor, or "scratch of op:0:3 (MEAN)".
std::string describe(const Model& model, const ArenaBlock& block);

/// "op:0:3 (CONV_2D)", "the entry of subgraph 1 'body'" or "tensors that nothing writes".
std::string describe(const Model& model, const ArenaStep& step);

/// Fails when there can be no plan, as for recursion or a tensor of impossible size. For a target that is not TFLite
/// Micro, it is the arena of `micro`.
ArenaPlan planArena(const Model& model, const Target& target = microTarget, const Progress& progress = {});

}  // namespace flatlens

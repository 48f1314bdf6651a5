#pragma once

#include "core/analysis/tensor_statistics.h"
#include "core/ops/kernel.h"
#include "core/tools/debug/timeline.h"

// Questions about a run that may need a replay. Each leaves the timeline where it was.
namespace flatlens {

/// The tensor's value now, computed again if it was not kept. Fails, saying why, when it has none yet.
ArrayPtr valueNow(Timeline& timeline, TensorRef tensor, const Progress& progress = {});

struct ExplainedElement {
  OperatorRef op;
  Explanation explanation;
  Shape shape;
  std::vector<Shape> inputShapes;
  /// What the run holds. A fast float kernel adds in another order, so its last bits may differ from the explanation's.
  double computed = 0;
};

/// How one element of a tensor came about, when its operator last ran or else when it runs in the next step.
/// `index` has a number for each axis, or is one flat index.
ExplainedElement explainValue(Timeline& timeline, TensorRef tensor, const std::vector<int64_t>& index,
                              const Progress& progress = {});

/// "[0,2,1]" for a flat index.
std::string indexText(const Shape& shape, int64_t flat);
/// Takes a number for each axis, or one flat index. Fails when it is outside.
int64_t flatIndex(const Shape& shape, const std::vector<int64_t>& index);

/// Unlike `tensorStatistics`, its extremes and its mean take infinities in. A NaN makes the mean NaN.
TensorStatistics statisticsWithInfinities(const RealValues& values);

struct TracePoint {
  uint64_t time = 0;  ///< from which on the tensor has this value
  size_t invocation = 0;
  std::optional<uint64_t> iteration;
  double min = 0;
  double mean = 0;
  double max = 0;
  uint64_t count = 1;  ///< of the values that it stands for, from this one on
};

/// The real values that a tensor, or one element of it, takes in the whole run so far. Of more than `mostPoints`,
/// neighbours are merged, which keeps every extreme and every NaN.
std::vector<TracePoint> traceValue(Timeline& timeline, TensorRef tensor, const std::vector<int64_t>& element,
                                   size_t mostPoints, const Progress& progress = {});

}  // namespace flatlens

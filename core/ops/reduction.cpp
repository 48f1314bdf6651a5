#include "core/ops/reduction.h"

#include "core/ops/shape_math.h"

namespace flatlens {

std::vector<bool> reducedAxes(const OpContext& op) {
  std::vector<bool> reduced(op.rank(0));
  if (reduced.empty()) return reduced;
  for (const int64_t axis : op.integers(1)) reduced[resolveAxis(axis, op.rank(0))] = true;
  return reduced;
}

}  // namespace flatlens

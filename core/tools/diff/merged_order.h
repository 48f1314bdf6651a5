#pragma once

#include "core/tools/diff/matching.h"

namespace flatlens {

struct SidedOperator {
  Side side;
  OperatorId id;
};

/// B's operators in their order, and those that only A has, each just after what it reads.
std::vector<SidedOperator> mergedOrder(Both<const Subgraph*> graphs, const SubgraphMatch& match);

}  // namespace flatlens

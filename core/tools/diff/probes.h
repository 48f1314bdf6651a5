#pragma once

#include "core/tools/diff/numeric_comparison.h"

namespace flatlens {

/// The tensors of B whose values can be held against one of A, with nothing measured yet. Besides the matched ones,
/// these are the results of B's own operators that a matched operator or an output reads: they stand in for what A's
/// reads there. What follows from constants alone is left out, and so counts against the operator that uses it.
std::vector<TensorError> findProbes(const Comparison& comparison, const SubgraphMatch& match, bool isEntry);

}  // namespace flatlens

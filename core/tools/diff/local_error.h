#pragma once

#include "core/tools/diff/numeric_comparison.h"

namespace flatlens {

/// Adds one pair of values to `stats`, unless either is missing or their shapes do not correspond.
void addValues(ErrorStats& stats, const Comparison& comparison, Both<TensorRef> tensors, const Both<ArrayPtr>& values);

/// Runs the operators of two matched subgraphs one by one on A's values, and adds to the probes' `local`.
/// `finished` have run a sample and kept all values; `scratch` are machines of the same models, free to use.
void addLocalErrors(const Comparison& comparison, const SubgraphMatch& match, Both<const Machine*> finished,
                    Both<Machine*> scratch, std::span<TensorError> probes, const Progress& progress);

}  // namespace flatlens

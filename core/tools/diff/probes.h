#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"
#include "core/tools/diff/channel_factors.h"
#include "core/tools/diff/numeric_comparison.h"

namespace flatlens {

/// The tensors of B whose values can be held against one of A, with nothing measured yet. Besides the matched ones,
/// these are the results of B's own operators that a matched operator or an output reads: they stand in for what A's
/// reads there. What follows from constants alone is left out, and so counts against the operator that uses it.
std::vector<TensorError> findProbes(const Comparison& comparison, const SubgraphMatch& match, bool isEntry);

/// Adds one pair of values to `stats`, unless either is missing or their shapes do not correspond.
void addValues(ErrorStats& stats, const Comparison& comparison, Both<TensorRef> tensors, const Both<ArrayPtr>& values);

/// Runs the operators of two matched subgraphs one by one on A's values, and adds to the probes' `local`.
/// `finished` have run a sample and kept all values; `scratch` are machines of the same models, free to use.
void addLocalErrors(const Comparison& comparison, const ChannelFactors& factors, const SubgraphMatch& match,
                    Both<const Machine*> finished, Both<Machine*> scratch, std::span<TensorError> probes,
                    const Progress& progress);

/// Empty unless B is quantized, and in another way than A.
std::vector<Blame> findBlame(const Comparison& comparison, const PairedInputs& inputs, const Progress& progress);

/// Whether the same stored elements mean the same real values in both.
bool storeAlike(const Tensor& a, const Tensor& b);

/// A value of tensor `from`, or its real numbers, as `to` would hold them. Null when it cannot hold them.
ArrayPtr convertValue(const Model& model, TensorRef from, const ArrayPtr& value, const Tensor& to);

/// The value's elements in the order and shape of `like`'s, or null when they do not correspond. With `mayTranspose`,
/// a picture or a filter may have its channels elsewhere, and of several ways the one most like `like` is taken.
ArrayPtr laidOutLike(const ArrayPtr& value, const Array& like, bool mayTranspose);
inline ArrayPtr laidOutLike(const Comparison& comparison, const ArrayPtr& value, const Array& like) {
  return laidOutLike(value, like, mixesLayouts(comparison.model(SideA), comparison.model(SideB)));
}

}  // namespace flatlens

#pragma once

#include <map>
#include <random>

#include "core/tools/diff/comparison.h"
#include "tests/support/model_builder.h"

namespace flatlens::test {

ComparisonPtr compared(const Model& a, const Model& b);

/// "kind a b" for each change but those of names, sorted, with "-" for a side that lacks the entity.
std::string changeList(const Comparison& comparison);

/// Blocks of the same shape, like a transformer's: three parallel projections, a mask that all read, and a residual.
/// Unless `distinctWeights`, nothing but their place tells them apart.
Model repeatedBlocks(int blocks, bool distinctWeights, std::mt19937& random);

/// The same model with other names, another valid order of operators, and other ids.
struct Disguise {
  Model model;
  std::map<OperatorId, OperatorId> operators;
  std::map<TensorId, TensorId> tensors;
};
Disguise disguised(const Model& model, std::mt19937& random);

/// A file of resources/samples.
Model sampleModel(const std::string& name);

}  // namespace flatlens::test

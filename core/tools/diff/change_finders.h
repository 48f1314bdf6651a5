#pragma once

#include "core/tools/diff/comparison.h"

// The parts of making a Comparison. Each appends to its changes.
namespace flatlens {

/// One change for each kind of property that differs.
void addPropertyChanges(Comparison& comparison, const Both<EntityRef>& where, const Properties& a, const Properties& b);

void findGraphChanges(Comparison& comparison, const SubgraphMatch& match, const Progress& progress);
void findTensorChanges(Comparison& comparison, Both<TensorRef> tensors);
void findPortChanges(Comparison& comparison, const SubgraphMatch& match);
void findSignatureChanges(Comparison& comparison);

/// "t:0:5 'input'"; nothing for "none".
std::optional<std::string> operandText(const Model& model, TensorRef tensor);

/// Once all changes are found: notes whether one model is the other quantized, and which changes follow from that.
void findRoutineChanges(Comparison& comparison);

}  // namespace flatlens

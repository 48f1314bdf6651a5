#pragma once

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens::test {

/// Doubles a float `x` as many times as the integer input `rounds` says, and adds 1.
///
/// Subgraph 0: op 0 WHILE, op 1 ADD; t 0 rounds, t 1 x, t 5 doubled, t 7 the output.
/// Subgraph 1, the condition: op 0 LESS. Subgraph 2, the body: op 0 counts, op 1 doubles t 2 into t 6.
ModelPtr doublingLoop();

std::vector<ArrayPtr> doublingInputs(int32_t rounds, float x);

}  // namespace flatlens::test

#pragma once

#include "core/ops/kernel.h"

namespace flatlens::et {

/// A value within a recipe, or none. The operator's own inputs are the first.
using Term = TensorId;
using Terms = std::vector<Term>;
using OwnStep = std::function<Array(const std::vector<ArrayPtr>& inputs)>;

/// One operator as a sequence of steps, for inputs of certain shapes.
struct Recipe {
  struct Slot {
    ArrayType type;
    bool isConstant = false;
    ArrayPtr literal;
  };
  struct Step {
    Terms inputs;
    Term output;
    OperatorId native;  ///< in `parts`; otherwise `own` computes it
    OwnStep own;
  };

  /// How a native step's kernel sees it. `values` are by term, and null where unknown.
  OpContext contextOf(const Step& step, const std::vector<ArrayPtr>& values, std::vector<Operand>& operands) const;

  Model parts;  ///< one subgraph, with a tensor for each term
  std::vector<Slot> slots;
  std::vector<Step> steps;
  Terms results;
};

/// Its first evaluation prepares the steps' kernels, and computes those that follow from constants.
Evaluate evaluatorOf(Recipe recipe, KernelSet kernels);

}  // namespace flatlens::et

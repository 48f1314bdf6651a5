#pragma once

#include "core/tools/convert/graphdef/value.h"

namespace flatlens::lowering {

struct Evaluation {
  std::vector<Form> forms;
  std::vector<ArrayPtr> constants;  ///< empty unless the step can be replaced by its results
};

/// Finds out what a step gives, with its shape rule and, for constants, its kernel. Fails when it could never run.
Evaluation evaluateStep(const Step& step, const std::vector<ElementType>& outputs);

}  // namespace flatlens::lowering

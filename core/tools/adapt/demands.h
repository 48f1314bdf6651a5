#pragma once

#include <set>

#include "core/ops/declared_op.h"
#include "core/targets/target.h"

namespace flatlens {

/// What a model must keep to.
struct Demands {
  const Target* target = &referenceTarget;
  std::string release;                  ///< of TensorFlow Lite, such as "2.14"; empty for any
  std::set<std::string> onlyOperators;  ///< empty for all

  /// Why the operator does not, as in "TFLite Micro has no kernel for it". Empty when it does.
  std::string objection(const DeclaredOp& op) const;
};

}  // namespace flatlens

#pragma once

#include <functional>
#include <span>

#include "core/analysis/inference.h"

namespace flatlens {

struct PropagationOptions {
  /// Infers every operator again, and not only those that a change reaches.
  bool everything = false;
  /// Called for each operator once its inputs have their new shapes. It may change the operator and its constants.
  std::function<void(OperatorRef)> prepare;
  /// Told what was inferred for each operator that a change reaches, before its outputs are declared so.
  std::function<void(OperatorRef, const Inferred&)> inspect;
};

/// Declares the types and shapes that follow from whatever differs between `model` and `before`, also through calls.
/// The outputs of an operator that cannot be inferred stay as they are.
void propagateShapes(Model& model, const Model& before, const PropagationOptions& options);

/// Sets a tensor's shape. Its dynamic axes stay dynamic, unless the rank changes.
void declareShape(Tensor& tensor, const Shape& shape);

}  // namespace flatlens

#pragma once

#include <functional>

#include "core/model/model.h"
#include "core/tensor/array.h"

namespace flatlens {

/// For showing: the model with a shape for each computed tensor that the file gives none or a dynamic one, as far as a
/// run has settled it or, for an output, its operator's rule does. The same snapshot when there is nothing to add.
ModelPtr withSettledShapes(const ModelPtr& model, const std::function<ArrayPtr(TensorRef)>& computed = {});

}  // namespace flatlens

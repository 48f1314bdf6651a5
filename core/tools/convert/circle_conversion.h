#pragma once

#include <map>

#include "core/model/model.h"

namespace flatlens {

/// A TFLite model as Circle or the reverse. Fails with a message that lists all that the other cannot express.
ModelPtr convertSibling(const Model& model, const Format* format);

/// What stands in the way of a conversion: for each cause, the entities that have it.
using Obstacles = std::map<std::string, std::vector<std::string>>;

/// Replaces Circle's own operators by common ones and its GGML constants by FLOAT32. The result is still Circle.
Model decomposeForTfLite(const Model& model, Obstacles& obstacles);

}  // namespace flatlens

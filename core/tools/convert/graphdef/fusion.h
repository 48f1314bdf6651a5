#pragma once

#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {

/// Moves per-channel constants into the weights and bias of the layer before them, which is how batch normalization
/// folds, and activations into the step before them. It leaves alone whatever has a second reader.
void fuseSteps(Draft& draft, const Body& graph);

}  // namespace flatlens::lowering

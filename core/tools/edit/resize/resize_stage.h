#pragma once

#include "core/ops/resizing.h"
#include "core/tools/edit/editing.h"

namespace flatlens {

using InputShapes = std::map<TensorRef, Shape>;

/// Gives the inputs those shapes, which differ from theirs only in the batch or, without `batch`, not in it. Sets
/// `firstGuess`, also when it fails, to the first operator whose way with the batch had to be guessed.
void resizeStage(Editing& editing, const InputShapes& shapes, std::optional<BatchChange> batch, OperatorRef& firstGuess,
                 bool isText = false);

}  // namespace flatlens

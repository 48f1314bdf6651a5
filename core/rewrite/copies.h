#pragma once

#include "core/model/model.h"

namespace flatlens {

// Removing operators that only copy values. All of these are exact, and give the number of places changed.

/// A PAD whose only reader is a convolution that could pad so itself.
int foldPads(Model& model);

/// Transposes that undo each other, also across element-wise operators, pads and joins, and those that move nothing.
int removeTransposes(Model& model);

}  // namespace flatlens

#pragma once

#include "core/ops/resizing.h"

namespace flatlens {

/// Works out what a RESHAPE should make of an input of another size, from what it made of the former one.
void resizeReshape(Resizing& r);

}  // namespace flatlens

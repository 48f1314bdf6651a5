#pragma once

#include <QKeyEvent>

#include "views/graph/canvas.h"

namespace flatlens {

/// For a canvas that has a scene. Returns whether the key meant anything.
bool handleKey(Canvas& canvas, const QKeyEvent& event);

}  // namespace flatlens

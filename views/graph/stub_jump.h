#pragma once

#include "views/graph/canvas.h"

namespace flatlens {

/// Goes to the far end of the tag's stub, or offers a menu where it has several.
void followStub(Canvas& canvas, const layout::StubTag& tag, QPoint globalPosition);

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Takes the board's RAM and flash, finds forms of the current model with smaller arenas, and applies one.
QWidget* makeShrinkPage(Workbench& workbench);

}  // namespace flatlens

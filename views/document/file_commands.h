#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Open, the recent files, save, undo and redo.
void installFileCommands(Workbench& workbench);

}  // namespace flatlens

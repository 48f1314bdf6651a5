#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Everything that changes a model in the window, the Problems and History docks, and recovery after a crash.
void installEditor(Workbench& workbench);

}  // namespace flatlens

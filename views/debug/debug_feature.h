#pragma once

#include "views/document/workbench.h"

namespace flatlens {

void installDebugger(Workbench& workbench);

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

void installInspector(Workbench& workbench);

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

void installTables(Workbench& workbench);

}  // namespace flatlens

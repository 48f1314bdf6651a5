#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Comparing from the File menu and by dropping models.
void installComparison(Workbench& workbench);

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// File > Export: every format, for the model, the current subgraph or the selection.
void installExportMenu(Workbench& workbench);

}  // namespace flatlens

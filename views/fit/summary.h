#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// What a model's sheet starts with: whether it runs and fits on the target, and the next steps as buttons.
void installSummary(Workbench& workbench);

}  // namespace flatlens

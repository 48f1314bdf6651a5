#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Quantizing from the Tools menu, and by dropping samples on a float model. It comes before the other takers of drops.
void installQuantizing(Workbench& workbench);

}  // namespace flatlens

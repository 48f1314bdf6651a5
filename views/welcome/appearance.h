#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Quickest before the first widget is made.
void applyStoredTheme();
void installThemeMenu(Workbench& workbench);

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens::gui {

void installFeatures(Workbench& workbench);

}  // namespace flatlens::gui

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

void installProperties(Workbench& workbench);

}  // namespace flatlens

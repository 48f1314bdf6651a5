#pragma once

#include "views/document/workbench.h"

namespace flatlens {

void installFit(Workbench& workbench);

}  // namespace flatlens

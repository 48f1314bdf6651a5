#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Generating text with a language model, from the Tools menu.
void installGenerating(Workbench& workbench);

}  // namespace flatlens

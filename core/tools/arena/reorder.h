#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace flatlens {

/// Orders the main subgraph's operators so that less is alive at the peak, if a search finds such an order.
void reorderForMemory(Model& model, const Progress& progress);

}  // namespace flatlens

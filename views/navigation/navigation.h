#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Back and forward, and moving between subgraphs.
void installGoCommands(Workbench& workbench);
/// Zoom, groups, highlighting, the graph's context menu, and the progress of layouts.
void installGraphCommands(Workbench& workbench);
/// The colouring, the minimap, the legend and folded constants, which hold for all documents' views.
void installGraphOptions(Workbench& workbench);
void installTargetPicker(Workbench& workbench);

void installCallTree(Workbench& workbench);
void installOutline(Workbench& workbench);
void installSearch(Workbench& workbench);

/// Lists a view's layout among the jobs, so that it shows its progress and can be cancelled like them.
void watchLayouts(Jobs& jobs, GraphView& view);

}  // namespace flatlens

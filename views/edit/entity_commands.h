#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Fills a menu with the edits that apply to an entity; the empty alternative stands for the subgraph in front.
void addEntityCommands(QMenu& menu, Workbench& workbench, Document& document, const EntityRef& entity);

}  // namespace flatlens

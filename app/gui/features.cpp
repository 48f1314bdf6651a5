#include "app/gui/features.h"

#include "views/document/file_commands.h"
#include "views/welcome/appearance.h"

namespace flatlens::gui {

// The order here is the order in the menus, on the toolbar and among a dock area's tabs.
void installFeatures(Workbench& workbench) {
  installFileCommands(workbench);
  installThemeMenu(workbench);
}

}  // namespace flatlens::gui

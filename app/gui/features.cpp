#include "app/gui/main_window.h"
#include "views/convert/conversion_dialog.h"
#include "views/debug/debug_feature.h"
#include "views/diff/compare_commands.h"
#include "views/document/file_commands.h"
#include "views/edit/editor.h"
#include "views/export/export_menu.h"
#include "views/fit/fit_panel.h"
#include "views/fit/summary.h"
#include "views/inspector/inspector_panel.h"
#include "views/language/generate_page.h"
#include "views/navigation/navigation.h"
#include "views/properties/properties_panel.h"
#include "views/quantize/quantize_page.h"
#include "views/samples/sample_commands.h"
#include "views/tables/table_panel.h"
#include "views/welcome/appearance.h"
#include "views/welcome/command_palette.h"
#include "views/welcome/welcome_page.h"

namespace flatlens::gui {

// The order here is the order in the menus, on the toolbar and among a dock area's tabs.
void installFeatures(Workbench& workbench) {
  installFileCommands(workbench);
  installComparison(workbench);
  installConversion(workbench);
  installGoCommands(workbench);
  installGraphCommands(workbench);
  installGraphOptions(workbench);
  installExportMenu(workbench);
  installProperties(workbench);
  installOutline(workbench);
  installSearch(workbench);
  installCallTree(workbench);
  installInspector(workbench);
  installTables(workbench);
  installTargetPicker(workbench);
  installGenerating(workbench);
  installQuantizing(workbench);
  installSampleCommands(workbench);
  installFit(workbench);
  installSummary(workbench);
  workbench.addToolBarActions({workbench.command("Evaluate on the Samples"),
                               workbench.command("Quantize on the Samples"), workbench.command("Will It Fit?")});
  installDebugger(workbench);
  installEditor(workbench);
  installThemeMenu(workbench);
  installSamples(workbench);
  installHelp(workbench);
}

}  // namespace flatlens::gui

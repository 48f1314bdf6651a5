#include <QFileInfo>
#include <QMenu>

#include "core/base/files.h"
#include "views/document/model_paths.h"
#include "views/graph/graph_export.h"
#include "views/navigation/graph_commands.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

SceneOptions optionsOnShow(const GraphView& view) {
  SceneOptions options{view.constantsFolded()};
  const NameGroups groups(view.model()->subgraphs[view.subgraph()]);
  for (int group = 1; group < groups.size(); ++group)
    if (view.isGroupCollapsed(groups[group].path)) options.collapsed->insert(groups[group].path);
  return options;
}

void exportGraph(Workbench& workbench, const Document& document) {
  const GraphView* view = workbench.currentGraphView();
  if (!view) return;
  const QString path = askWhereToWrite(&workbench, "Export the Graph", QFileInfo(document.title()).completeBaseName(),
                                       {{"SVG drawing", "svg"}, {"PNG picture", "png"}});
  if (path.isEmpty()) return;
  const auto write = [&path, model = view->model(), subgraph = view->subgraph(), options = optionsOnShow(*view),
                      dark = isDarkPalette(view->palette())](const Progress& progress) {
    const ScenePtr scene = buildScene(model, subgraph, options, {}, progress);
    const auto encode = path.endsWith(".png", Qt::CaseInsensitive) ? scenePng : sceneSvg;
    const Bytes content = encode(*scene, GraphTheme::of(dark));
    writeFile(path.toStdString(), {&content, 1}, progress);
  };
  if (Jobs::wait(&workbench, "Exporting the graph", write)) workbench.showStatus("Saved " + path);
}

}  // namespace

void installGraphExport(Workbench& workbench) {
  workbench.menu(MenuId::File).addSeparator();
  workbench.addDocumentCommand(MenuId::File, {"&Export Graph…", QKeySequence("Ctrl+E"), "export"},
                               [&workbench](const Document& document) { exportGraph(workbench, document); });
}

}  // namespace flatlens

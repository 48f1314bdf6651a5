#include "views/diff/compare_commands.h"

#include <QFileInfo>
#include <QMenu>

#include "core/formats/model_file.h"
#include "views/diff/comparison_page.h"
#include "views/document/member_chooser.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

ComparedSource comparedFile(const QString& path) { return ComparedModel{.name = path.toStdString()}; }

bool takeDroppedModels(Workbench& workbench, const QStringList& paths) {
  Document* document = workbench.currentDocument();
  if (paths.size() > 2 || (paths.size() == 1 && !document)) return false;
  Both<ComparedSource> sides{paths.size() == 2 ? comparedFile(paths.front()) : ComparedSource(*document),
                             comparedFile(paths.back())};
  const auto name = [&](Side side) { return QFileInfo(displayText(sides[side].compared.name)).fileName(); };
  const int choice =
      askUser(&workbench, QString("Compare %1 with %2?").arg(name(SideA), name(SideB)),
              "A comparison shows what changed from the first to the second, and where their numbers part.",
              {"Compare", paths.size() == 2 ? "Open Both" : "Open"});
  if (choice != 0) return choice != 1;
  const QStringList chosen = withMembersChosen(&workbench, paths);
  if (chosen.isEmpty()) return true;
  require(chosen.size() <= 2, "a comparison takes two models, not {}", chosen.size());
  if (chosen.size() == 2) sides[SideA] = comparedFile(chosen.front());
  sides[SideB] = comparedFile(chosen.back());
  openComparison(workbench, sides);
  return true;
}

void askForComparison(Workbench& workbench) {
  std::vector<ComparedSource> sides;
  if (Document* document = workbench.currentDocument()) sides.emplace_back(*document);
  while (sides.size() < 2) {
    const QStringList paths = withMembersChosen(
        &workbench,
        askForModels(&workbench, sides.empty() ? "Choose the Models to Compare"
                                               : "Compare " + displayText(sides[0].compared.name) + " With"));
    if (paths.isEmpty()) return;
    require(paths.size() <= 2, "a comparison takes two models, not {}", paths.size());
    if (paths.size() == 2) sides.clear();
    for (const QString& path : paths) sides.push_back(comparedFile(path));
  }
  openComparison(workbench, {sides[0], sides[1]});
}

}  // namespace

void installComparison(Workbench& workbench) {
  workbench.menu(MenuId::File).addSeparator();
  QAction* compare = workbench.addCommand(MenuId::File, {"Co&mpare…", {}, "compare", "Compare"},
                                          [&workbench] { askForComparison(workbench); });
  workbench.addDocumentCommand(MenuId::File, {"Compare with the Model as Opened"}, [&workbench](Document& document) {
    const QString file = toQt(sourceOf(document.file()).file);
    const QString opened = (file.isEmpty() ? document.title() : QFileInfo(file).fileName()) + " (as opened)";
    openComparison(workbench, {ComparedModel{document.file().model, opened.toStdString()}, ComparedSource(document)});
  });
  workbench.addToolBarActions({compare});
  workbench.hooks().modelDrops.emplace_back(
      [&workbench](const QStringList& paths) { return takeDroppedModels(workbench, paths); });
}

}  // namespace flatlens

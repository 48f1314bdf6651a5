#include <QActionGroup>
#include <QMenu>
#include <QPointer>
#include <QSettings>
#include <QToolButton>

#include "views/document/entity_text.h"
#include "views/navigation/navigation.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

Colouring colouringFor(ColourMode mode, const Target& target, const Document& document, SubgraphId subgraph) {
  Colouring colouring{mode, &target};
  if (mode != ColourMode::Supplied) return colouring;
  colouring.title = "Run time";
  colouring.format = durationText;
  for (const auto& [op, seconds] : document.runTimes())
    if (op.subgraph == subgraph) colouring.values.emplace_hint(colouring.values.end(), op.id, seconds);
  return colouring;
}

void addSwitch(Workbench& workbench, const QString& text, const QString& key, bool atFirst,
               void (GraphView::*set)(bool)) {
  QAction* action = workbench.menu(MenuId::View).addAction(text);
  action->setCheckable(true);
  action->setChecked(QSettings().value(key, atFirst).toBool());
  QObject::connect(action, &QAction::toggled, action, [key](bool on) { QSettings().setValue(key, on); });
  QObject::connect(&workbench, &Workbench::graphViewCreated, action, [action, set](Document*, GraphView* view) {
    (view->*set)(action->isChecked());
    QObject::connect(action, &QAction::toggled, view, set);
  });
}

void addColouring(Workbench& workbench) {
  QMenu* menu = workbench.menu(MenuId::View).addMenu(themedIcon("color"), "Colour &By");
  auto* modes = new QActionGroup(menu);
  const std::pair<const char*, ColourMode> choices[] = {
      {"&Category", ColourMode::Category},        {"Element &Type", ColourMode::Type},
      {"&Weight Bytes", ColourMode::WeightBytes}, {"&Multiply-Accumulates", ColourMode::MultiplyAccumulates},
      {"Who Runs &It", ColourMode::Runner},       {"&Run Time", ColourMode::Supplied}};
  for (const auto& [text, mode] : choices) {
    QAction* action = modes->addAction(menu->addAction(text));
    action->setCheckable(true);
    action->setChecked(mode == ColourMode::Category);
    action->setData(static_cast<int>(mode));
  }
  const auto chosen = [modes] { return static_cast<ColourMode>(modes->checkedAction()->data().toInt()); };
  QObject::connect(modes, &QActionGroup::triggered, &workbench, [&workbench, chosen] {
    const Document* document = workbench.currentDocument();
    if (chosen() == ColourMode::Supplied && document && document->runTimes().empty())
      workbench.showStatus("Choose Run > Measure Run Times first.");
  });
  QObject::connect(&workbench, &Workbench::graphViewCreated, modes,
                   [&workbench, modes, chosen](Document* document, GraphView* view) {
                     const auto colour = [=, &workbench] {
                       view->setColouring(colouringFor(chosen(), workbench.target(), *document, view->subgraph()));
                     };
                     if (chosen() != ColourMode::Category) colour();
                     QObject::connect(modes, &QActionGroup::triggered, view, colour);
                     QObject::connect(&workbench, &Workbench::targetChanged, view, [=] {
                       if (chosen() == ColourMode::Runner) colour();
                     });
                     QObject::connect(document, &Document::runTimesChanged, view, [=] {
                       if (chosen() == ColourMode::Supplied) colour();
                     });
                   });
  workbench.addToolBarActions({menu->menuAction()});
  for (QObject* holder : menu->menuAction()->associatedObjects())
    if (auto* button = qobject_cast<QToolButton*>(holder)) button->setPopupMode(QToolButton::InstantPopup);
}

}  // namespace

void installGraphOptions(Workbench& workbench) {
  workbench.menu(MenuId::View).addSeparator();
  addColouring(workbench);
  addSwitch(workbench, "Fold Co&nstants", "graph/foldConstants", true, &GraphView::setConstantsFolded);
  addSwitch(workbench, "&Minimap", "graph/minimap", true, &GraphView::setMinimapVisible);
  addSwitch(workbench, "&Legend", "graph/legend", false, &GraphView::setLegendVisible);
}

}  // namespace flatlens

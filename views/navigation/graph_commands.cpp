#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QStatusBar>

#include "core/model/connections.h"
#include "core/model/references.h"
#include "views/document/plain_text.h"
#include "views/navigation/navigation.h"

namespace flatlens {
namespace {

QAction* addViewCommand(Workbench& workbench, const Workbench::Command& command, std::function<void(GraphView&)> run) {
  QAction* action = workbench.addCommand(MenuId::View, command, [&workbench, run = std::move(run)] {
    if (GraphView* view = workbench.currentGraphView()) run(*view);
  });
  action->setEnabled(false);
  QObject::connect(&workbench, &Workbench::currentGraphViewChanged, action,
                   [action](const GraphView* view) { action->setEnabled(view != nullptr); });
  return action;
}

QAction* addFlowCommand(Workbench& workbench, const Workbench::Command& command, Flow flow) {
  QAction* action = addViewCommand(workbench, command, [flow](GraphView& view) {
    view.setFlowHighlight(view.flowHighlight() == flow ? Flow::None : flow);
  });
  action->setCheckable(true);
  return action;
}

void addZoomReadout(Workbench& workbench) {
  QLabel* readout = mutedLabel();
  readout->setObjectName("zoomReadout");
  readout->setContentsMargins(0, 0, 8, 0);
  workbench.statusBar()->addPermanentWidget(readout);
  const auto update = [&workbench, readout] {
    const GraphView* view = workbench.currentGraphView();
    const double percent = view ? view->viewport().zoom * 100 : 0;
    readout->setText(view ? QString::number(percent, 'f', percent < 1 ? 2 : 0) + '%' : "");
  };
  const auto follow = [readout, update, moves = QMetaObject::Connection()](const GraphView* view) mutable {
    QObject::disconnect(moves);
    if (view) moves = QObject::connect(view, &GraphView::viewportChanged, readout, update);
    update();
  };
  QObject::connect(&workbench, &Workbench::currentGraphViewChanged, readout, follow);
}

void addCopyItem(QMenu& menu, const QString& title, const std::string& text) {
  if (!text.empty()) menu.addAction(title, [text] { QApplication::clipboard()->setText(toQt(text)); });
}

void addEntityItems(QMenu& menu, Document& document, const EntityRef& entity) {
  constexpr size_t mostCallsListed = 12;
  const Model& model = *document.model();
  if (!entityExists(model, entity)) return;
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) {
    addCopyItem(menu, "Copy Name", model[*tensor].name);
    addCopyItem(menu, "Copy Reference", referenceText(*tensor));
  } else if (const auto* op = std::get_if<OperatorRef>(&entity)) {
    const std::vector<SubgraphCall> calls = calledSubgraphs(model[*op]);
    for (const SubgraphCall& call : std::span(calls).first(std::min(calls.size(), mostCallsListed)))
      menu.addAction(withoutMnemonics("Go to " + toQt(call.role) + ": " + subgraphTitle(model, call.subgraph).left(60)),
                     [&document, caller = *op, callee = call.subgraph] { document.followCall(caller, callee); });
    addCopyItem(menu, "Copy Reference", referenceText(*op));
  }
}

void addGroupItem(QMenu& menu, GraphView* view) {
  if (!view) return;
  const QPoint position = view->mapFromGlobal(QCursor::pos());
  const std::string path = view->rect().contains(position) ? view->groupAt(position) : "";
  if (path.empty()) return;
  const bool collapsed = view->isGroupCollapsed(path);
  const QString name = menu.fontMetrics().elidedText(displayText(path), Qt::ElideLeft, 220);
  menu.addAction((collapsed ? "Expand " : "Collapse ") + withoutMnemonics(name), view,
                 [view, path, collapsed] { view->setGroupCollapsed(path, !collapsed); });
}

}  // namespace

void installGraphCommands(Workbench& workbench) {
  addViewCommand(workbench, {"Zoom &Out", QKeySequence::ZoomOut, "zoom-out"}, &GraphView::zoomOut);
  QAction* in = addViewCommand(workbench, {"Zoom &In", {}, "zoom-in"}, &GraphView::zoomIn);
  in->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
  QAction* fit = addViewCommand(workbench, {"Zoom to &Fit", QKeySequence("Ctrl+0"), "zoom-fit"}, &GraphView::zoomToFit);
  addViewCommand(workbench, {"&Actual Size", QKeySequence("Ctrl+1"), "zoom-actual"}, &GraphView::zoomToActualSize);
  addViewCommand(workbench, {"Zoom to &Selection", QKeySequence("Ctrl+2"), "zoom-selection"},
                 &GraphView::zoomToSelection);
  workbench.addToolBarActions({fit});
  addZoomReadout(workbench);

  workbench.menu(MenuId::View).addSeparator();
  QAction* collapse =
      addViewCommand(workbench, {"&Collapse All Groups", QKeySequence("Ctrl+[")}, &GraphView::collapseAllGroups);
  QAction* expand =
      addViewCommand(workbench, {"&Expand All Groups", QKeySequence("Ctrl+]")}, &GraphView::expandAllGroups);
  QAction* upstream = addFlowCommand(workbench, {"Highlight &Upstream", QKeySequence("Ctrl+U")}, Flow::Upstream);
  QAction* downstream =
      addFlowCommand(workbench, {"Highlight &Downstream", QKeySequence("Ctrl+Shift+U")}, Flow::Downstream);
  const auto showFlow = [&workbench, upstream, downstream] {
    const GraphView* view = workbench.currentGraphView();
    upstream->setChecked(view && view->flowHighlight() == Flow::Upstream);
    downstream->setChecked(view && view->flowHighlight() == Flow::Downstream);
  };
  QObject::connect(&workbench.menu(MenuId::View), &QMenu::aboutToShow, upstream, showFlow);

  workbench.hooks().contextMenus.emplace_back(
      [=, &workbench](QMenu& menu, Document& document, const EntityRef& entity) {
        addEntityItems(menu, document, entity);
        menu.addSeparator();
        addGroupItem(menu, workbench.currentGraphView());
        showFlow();
        if (std::holds_alternative<std::monostate>(entity))
          menu.addActions({collapse, expand, fit});
        else
          menu.addActions({upstream, downstream});
      });
  QObject::connect(&workbench, &Workbench::graphViewCreated, &workbench,
                   [&workbench](Document*, GraphView* view) { watchLayouts(workbench.jobs(), *view); });
}

}  // namespace flatlens

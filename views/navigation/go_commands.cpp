#include <QApplication>
#include <QMenu>
#include <QMouseEvent>

#include "views/navigation/call_graph.h"
#include "views/navigation/navigation.h"

namespace flatlens {
namespace {

/// The side buttons of a mouse, anywhere in the window.
class SideButtons : public QObject {
 public:
  SideButtons(QAction* back, QAction* forward) : QObject(back), back_(back), forward_(forward) {}

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::MouseButtonPress && event->type() != QEvent::MouseButtonDblClick) return false;
    const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
    if (button != Qt::BackButton && button != Qt::ForwardButton) return false;
    (button == Qt::BackButton ? back_ : forward_)->trigger();
    return true;
  }

 private:
  QAction* back_;
  QAction* forward_;
};

void turnSubgraph(Document& document, int by) {
  const std::vector<SubgraphId> ids = document.model()->subgraphs.ids();
  if (ids.empty()) return;
  const auto position = std::ranges::find(ids, document.currentSubgraph()) - ids.begin();
  document.showSubgraph(ids[(position + by + ids.size()) % ids.size()]);
}

}  // namespace

void installGoCommands(Workbench& workbench) {
  QAction* back =
      workbench.addDocumentCommand(MenuId::Go, {"&Back", QKeySequence("Alt+Left"), "back"}, &Document::goBack);
  QAction* forward = workbench.addDocumentCommand(MenuId::Go, {"&Forward", QKeySequence("Alt+Right"), "forward"},
                                                  &Document::goForward);
  workbench.addToolBarActions({back, forward});
  const auto update = [&workbench, back, forward] {
    const Document* document = workbench.currentDocument();
    back->setEnabled(document && document->canGoBack());
    forward->setEnabled(document && document->canGoForward());
  };
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, back, update);
  QObject::connect(&workbench, &Workbench::documentOpened, back, [back, update](const Document* document) {
    QObject::connect(document, &Document::trailChanged, back, update);
  });
  auto* sideButtons = new SideButtons(back, forward);
  workbench.installEventFilter(sideButtons);
  QObject::connect(&workbench, &Workbench::graphViewCreated, sideButtons,
                   [sideButtons](Document*, GraphView* view) { view->installEventFilter(sideButtons); });

  workbench.menu(MenuId::Go).addSeparator();
  workbench.addDocumentCommand(MenuId::Go, {"&Calling Operator", QKeySequence("Alt+Up")},
                               [&workbench](Document& document) {
                                 const std::vector<CallSite> way = CallGraph(*document.model()).wayTo(document);
                                 if (way.empty()) return workbench.showStatus("No operator calls this subgraph.");
                                 document.reveal(way.back().caller);
                               });
  workbench.addDocumentCommand(MenuId::Go, {"&Next Subgraph", QKeySequence("Ctrl+PgDown")},
                               [](Document& document) { turnSubgraph(document, 1); });
  workbench.addDocumentCommand(MenuId::Go, {"&Previous Subgraph", QKeySequence("Ctrl+PgUp")},
                               [](Document& document) { turnSubgraph(document, -1); });
}

}  // namespace flatlens

#include <ranges>

#include <QHeaderView>
#include <QToolButton>
#include <QTreeWidget>

#include "core/model/references.h"
#include "core/tools/diff/report.h"
#include "views/diff/comparison_panels.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// The open document that B is, or else a new one for it.
void mendSideB(Workbench& workbench, const ComparedModel& side, const Edit& fix) {
  const std::vector<Document*> open = workbench.documents();
  const auto found = std::ranges::find(open, side.model, &Document::model);
  Document& document =
      found != open.end()
          ? **found
          : workbench.addDocument(std::make_unique<Document>(openModelFile(side.name), toQt(side.name)));
  workbench.showDocument(document);
  document.apply(fix);
}

}  // namespace

QWidget* makeBlamePanel(ComparisonState& state, Workbench& workbench) {
  static constexpr size_t mostRows = 50;
  QTreeWidget* list = flatList({"At the outputs", "Cause", "Tensor of B", "Fix"}, "blameList");
  list->header()->setStretchLastSection(false);
  list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list->header()->setSectionResizeMode(2, QHeaderView::Stretch);
  QObject::connect(&state, &ComparisonState::numbersChanged, list, [&state, &workbench, list] {
    list->clear();
    const ComparedModel& side = state.comparison().sides[SideB];
    for (const Blame& blame : state.numbers()->blame | std::views::take(mostRows)) {
      auto* item = new QTreeWidgetItem(
          list, {toQt(sqnrText(blame.outputSqnr)), toQt(blame.cause), displayText(describe(*side.model, blame.where))});
      if (blame.fix.empty()) continue;
      QToolButton* button = toolButton(themedIcon("edit"), "Set Range");
      button->setToolTip(plainToolTip(toQt(Edit{blame.fix}.summary())));
      QObject::connect(button, &QToolButton::clicked, list, [&workbench, side, fix = Edit{blame.fix}] {
        attempt(&workbench, "The model cannot be opened.", [&] { mendSideB(workbench, side, fix); });
      });
      list->setItemWidget(item, 3, button);
    }
  });
  QObject::connect(list, &QTreeWidget::currentItemChanged, list, [&state, list](QTreeWidgetItem* item) {
    if (!item) return;
    const TensorRef tensor = state.numbers()->blame[list->indexOfTopLevelItem(item)].where;
    if (const TensorError* error = state.errorOf(tensor))
      state.reveal(*error);
    else
      state.reveal({EntityRef(), tensor});
  });
  return list;
}

}  // namespace flatlens

#include "views/navigation/breadcrumbs.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {

Breadcrumbs::Breadcrumbs(Document& document) : document_(document) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(6, 2, 6, 2);
  row->setSpacing(2);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(&document, &Document::currentSubgraphChanged, this, &Breadcrumbs::refresh);
  connect(&document, &Document::modelChanged, this, [this] {
    calls_.reset();
    refresh();
  });
  hide();
}

void Breadcrumbs::refresh() {
  constexpr size_t mostShown = 4;
  while (const QLayoutItem* item = layout()->takeAt(0)) {
    // The button that was clicked is among them, and is still at work.
    if (QWidget* widget = item->widget()) {
      widget->hide();
      widget->deleteLater();
    }
    delete item;
  }
  const Model& model = *document_.model();
  if (model.subgraphs.size() < 2) return hide();
  if (!calls_) calls_.emplace(model);
  const std::vector<CallSite> way = calls_->wayTo(document_);
  const auto shortTitle = [&](SubgraphId id) {
    return fontMetrics().elidedText(subgraphTitle(model, id), Qt::ElideMiddle, 180);
  };
  const auto addNote = [&](const QString& text) {
    QLabel* label = mutedLabel(text);
    layout()->addWidget(label);
  };
  if (way.size() > mostShown) addNote("… ›");
  for (const CallSite& call : std::span(way).last(std::min(way.size(), mostShown))) {
    auto* button = new QToolButton;
    const QString caller = operatorTitle(model, call.caller);
    button->setText(withoutMnemonics(shortTitle(call.caller.subgraph)));
    button->setToolTip(plainToolTip("Back to " + caller + " in " + subgraphTitle(model, call.caller.subgraph)));
    button->setAutoRaise(true);
    connect(button, &QToolButton::clicked, this, [this, op = call.caller] { document_.reveal(op); });
    layout()->addWidget(button);
    addNote(QString("›  %1 %2  ›").arg(caller, toQt(call.role)));
  }
  QLabel* here = plainLabel(' ' + shortTitle(document_.currentSubgraph()));
  QFont bold;
  bold.setBold(true);
  here->setFont(bold);
  layout()->addWidget(here);
  static_cast<QHBoxLayout*>(layout())->addStretch();
  setVisible(!way.empty());
}

}  // namespace flatlens

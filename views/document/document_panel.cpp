#include "views/document/document_panel.h"

#include <QDockWidget>

#include "views/document/plain_text.h"

namespace flatlens {

DocumentPanel::DocumentPanel(Workbench& workbench) : workbench_(workbench), document_(workbench.currentDocument()) {
  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, &DocumentPanel::refreshIfOnShow);
  connect(&workbench, &Workbench::currentDocumentChanged, this, &DocumentPanel::follow);
  connect(&workbench, &Workbench::targetChanged, this, &DocumentPanel::invalidate);
  refreshOn(&Document::modelChanged);
}

void DocumentPanel::invalidate() {
  stale_ = true;
  timer_.start(0);
}

void DocumentPanel::refreshNow() {
  if (!std::exchange(stale_, false)) return;
  if (const QString failure = failureOf([this] { refresh(); }); !failure.isNull()) workbench_.showStatus(failure);
}

void DocumentPanel::showEvent(QShowEvent* event) {
  QWidget::showEvent(event);
  if (const QDockWidget* holder = dock())
    connect(holder, &QDockWidget::visibilityChanged, &timer_, qOverload<>(&QTimer::start), Qt::UniqueConnection);
  timer_.start(0);
}

void DocumentPanel::follow(Document* document) {
  document_ = document;
  connections_ = std::make_unique<QObject>();
  if (document)
    for (const auto& subscribe : subscriptions_) subscribe();
  documentReplaced();
  invalidate();
}

void DocumentPanel::refreshIfOnShow() {
  // Qt keeps a dock that is behind another tab "visible", and parks it outside the window.
  const QDockWidget* holder = dock();
  const bool parked = holder && !holder->isFloating() && holder->geometry().right() < 0;
  if (isVisible() && !parked) refreshNow();
}

QDockWidget* DocumentPanel::dock() const {
  for (QWidget* widget = parentWidget(); widget; widget = widget->parentWidget())
    if (auto* holder = qobject_cast<QDockWidget*>(widget)) return holder;
  return nullptr;
}

}  // namespace flatlens

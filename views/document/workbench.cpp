#include "views/document/workbench.h"

#include <QApplication>
#include <QDockWidget>
#include <QMenu>
#include <QStatusBar>
#include <QTimer>

#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {

QAction* Workbench::addCommand(MenuId id, const Command& command, std::function<void()> run) {
  QAction* action = menu(id).addAction(command.text);
  action->setShortcut(command.shortcut);
  action->setObjectName(action->iconText());
  action->setToolTip(action->iconText());
  action->setIconText(command.word);
  action->setProperty("hasWord", !command.word.isEmpty());
  if (!command.icon.isEmpty()) action->setIcon(themedIcon(command.icon));
  connect(action, &QAction::triggered, this,
          [this, action, run = std::move(run)] { attempt(this, action->objectName() + " failed.", run); });
  return action;
}

QAction* Workbench::addDocumentCommand(MenuId id, const Command& command, std::function<void(Document&)> run) {
  QAction* action = addCommand(id, command, [this, run = std::move(run)] {
    if (Document* document = currentDocument()) run(*document);
  });
  action->setEnabled(currentDocument() != nullptr);
  connect(this, &Workbench::currentDocumentChanged, action,
          [action](const Document* document) { action->setEnabled(document != nullptr); });
  return action;
}

void Workbench::showDock(QWidget* content) {
  for (QWidget* widget = content; widget; widget = widget->parentWidget()) {
    if (!qobject_cast<QDockWidget*>(widget)) continue;
    widget->show();
    widget->raise();
    return;
  }
}

void Workbench::showContextMenu(Document& document, const EntityRef& entity, QPoint globalPosition) {
  attempt(this, "The command failed.", [&] {
    QMenu contextMenu(this);
    for (const auto& contribute : hooks_.contextMenus) {
      contextMenu.addSeparator();
      contribute(contextMenu, document, entity);
    }
    contextMenu.exec(globalPosition);
  });
}

void Workbench::whenFree(const std::function<void()>& action) {
  if (QApplication::activeModalWidget() || QApplication::activePopupWidget() || Jobs::isWaiting())
    return QTimer::singleShot(50, this, [this, action] { whenFree(action); });
  action();
}

void Workbench::setTarget(const Target& target) {
  if (std::exchange(target_, &target) != &target) emit targetChanged();
}

void Workbench::showStatus(const QString& text) { statusBar()->showMessage(text, 6000); }

}  // namespace flatlens

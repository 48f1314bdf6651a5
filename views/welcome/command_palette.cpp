#include "views/welcome/command_palette.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QTimer>
#include <QTreeWidget>

#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {

CommandPalette::CommandPalette(Workbench& workbench)
    : QFrame(&workbench, Qt::Popup), query_(new QLineEdit), list_(new QTreeWidget) {
  setAttribute(Qt::WA_DeleteOnClose);
  setFrameShape(StyledPanel);
  collect(workbench.menuBar()->actions(), {});
  query_->setPlaceholderText("Type a command");
  query_->setTextMargins(4, 3, 4, 3);
  query_->installEventFilter(this);
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setFrameShape(NoFrame);
  list_->setFocusPolicy(Qt::NoFocus);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  layColumn(this, {query_, list_}, -1, {8, 8, 8, 8});
  connect(query_, &QLineEdit::textChanged, this, &CommandPalette::filter);
  connect(list_, &QTreeWidget::itemClicked, this, &CommandPalette::runCurrent);
  filter();
  resize(fontMetrics().averageCharWidth() * 90, fontMetrics().height() * 28);
  move(workbench.mapToGlobal(QPoint((workbench.width() - width()) / 2, workbench.centralWidget()->y() + 8)));
  query_->setFocus();
}

void CommandPalette::collect(const QList<QAction*>& actions, const QString& path) {
  for (QAction* action : actions) {
    if (action->isSeparator() || !action->isEnabled() || !action->isVisible()) continue;
    if (QMenu* menu = action->menu()) {
      // Some menus are filled only then.
      emit menu->aboutToShow();
      collect(menu->actions(), (path.isEmpty() ? "" : path + " › ") + action->iconText());
    } else {
      entries_.push_back({path, action});
    }
  }
}

void CommandPalette::filter() {
  const QStringList words = query_->text().split(' ', Qt::SkipEmptyParts);
  list_->clear();
  int byName = 0;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const auto& [path, action] = entries_[i];
    if (!action) continue;
    const QString name = action->property("hasWord").toBool() ? action->objectName() : action->iconText();
    const QString full = path + ' ' + name + ' ' + action->statusTip();
    if (!std::ranges::all_of(words, [&](const QString& word) { return full.contains(word, Qt::CaseInsensitive); }))
      continue;
    auto* item = new QTreeWidgetItem({action->isChecked() ? name + "  ✓" : name, path + "  ",
                                      action->shortcut().toString(QKeySequence::NativeText)});
    item->setData(0, Qt::UserRole, static_cast<int>(i));
    item->setForeground(1, toneColor(Tone::Muted, palette()));
    item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
    const bool leads = name.startsWith(words.value(0), Qt::CaseInsensitive);
    list_->insertTopLevelItem(leads ? byName++ : list_->topLevelItemCount(), item);
  }
  list_->setCurrentItem(list_->topLevelItem(0));
}

void CommandPalette::runCurrent() {
  if (!list_->currentItem()) return;
  // Once the palette is gone, the command finds the focus where the user left it.
  if (QAction* action = entries_[list_->currentItem()->data(0, Qt::UserRole).toInt()].action)
    QTimer::singleShot(0, action, &QAction::trigger);
  close();
}

bool CommandPalette::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  switch (static_cast<QKeyEvent*>(event)->key()) {
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_PageUp:
    case Qt::Key_PageDown: QApplication::sendEvent(list_, event); return true;
    case Qt::Key_Return:
    case Qt::Key_Enter: runCurrent(); return true;
    default: return false;
  }
}

void installHelp(Workbench& workbench) {
  workbench.addCommand(MenuId::Help, {"Command &Palette", QKeySequence("Ctrl+Shift+P"), "palette"},
                       [&workbench] { (new CommandPalette(workbench))->show(); });
  workbench.addCommand(MenuId::Help, {"&About flatlens"}, [&workbench] {
    QMessageBox::about(&workbench, "About flatlens",
                       QString("flatlens %1\n\nOpens, runs, debugs and edits TFLite, Circle and ExecuTorch models.\n"
                               "It draws with Qt %2 and lays graphs out with Graphviz.")
                           .arg(QApplication::applicationVersion(), qVersion()));
  });
}

}  // namespace flatlens

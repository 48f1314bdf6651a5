#pragma once

#include <QFrame>
#include <QPointer>

#include "views/document/workbench.h"

class QLineEdit;
class QTreeWidget;

namespace flatlens {

/// Every menu item that is enabled, found by typing. It deletes itself when it closes.
class CommandPalette : public QFrame {
  Q_OBJECT

 public:
  explicit CommandPalette(Workbench& workbench);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Entry {
    QString path;  ///< "View › Theme"
    QPointer<QAction> action;
  };

  void collect(const QList<QAction*>& actions, const QString& path);
  void filter();
  void runCurrent();

  std::vector<Entry> entries_;
  QLineEdit* query_;
  QTreeWidget* list_;
};

/// The palette and the About box.
void installHelp(Workbench& workbench);

}  // namespace flatlens

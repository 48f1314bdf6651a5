#pragma once

#include "views/debug/session_panel.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QSlider;
class QTreeWidget;
class QTreeWidgetItem;

namespace flatlens {

/// Where the run is and why, the timeline, and one tree of the call stack, outputs, watches, state and breakpoints.
class RunPanel : public SessionPanel {
  Q_OBJECT

 public:
  explicit RunPanel(Workbench& workbench);

 signals:
  void supplyRequested();

 private:
  struct RowActions {
    std::function<void()> open;
    std::function<void()> remove;
    std::function<void(bool)> check;
  };

  bool eventFilter(QObject* watched, QEvent* event) override;
  void refresh() override;
  void documentReplaced() override;
  void refreshStatus();
  void refreshTimeline();
  QTreeWidgetItem* addRow(const QString& section, const QString& name, const QString& value, RowActions actions = {});
  void addTensorRow(const QString& section, TensorRef tensor, std::function<void()> remove = {});
  void addState(const RunSnapshot& run);
  void addBreakpoints();
  void addTypedBreakpoint();
  void removeCurrentRow();

  QLabel* status_;
  QLabel* detail_;
  QPushButton* restart_;
  QPushButton* supply_;
  QSlider* timeline_;
  QLabel* step_;
  QTreeWidget* tree_;
  QLineEdit* newBreakpoint_;
  std::map<QString, QTreeWidgetItem*> sections_;
  std::map<const QTreeWidgetItem*, RowActions> actions_;
};

}  // namespace flatlens

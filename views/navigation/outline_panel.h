#pragma once

#include "views/document/document_panel.h"
#include "views/navigation/outline_model.h"

class QTreeView;

namespace flatlens {

/// The current subgraph by the hierarchy of its names.
class OutlinePanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit OutlinePanel(Workbench& workbench);

  QSize sizeHint() const override { return {fontMetrics().averageCharWidth() * 44, 400}; }

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  void show(std::shared_ptr<const Outline> outline);
  void followSelection();
  void goTo(const QModelIndex& index);
  void showMenu(QPoint position);

  QTreeView* tree_;
  OutlineModel* model_;
  /// Paths, so that they stay open across edits.
  std::set<std::string> expanded_;
  Job building_;
  bool following_ = false;
};

void installOutline(Workbench& workbench);

}  // namespace flatlens

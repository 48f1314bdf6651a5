#pragma once

#include "views/document/document_panel.h"
#include "views/tables/entity_table_model.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QTableView;

namespace flatlens {

/// The operators or the tensors, sorted and filtered on another thread.
class TablePanel : public DocumentPanel {
  Q_OBJECT

 public:
  TablePanel(Workbench& workbench, TableKind kind);

  QSize sizeHint() const override { return {600, fontMetrics().height() * 20}; }

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  void build();
  void showRows(TableRows rows);
  void followSelection();
  void publishSelection();

  TableKind kind_;
  std::optional<TableQuery> asked_;
  Job querying_;
  bool syncing_ = false;
  EntityTableModel* model_ = nullptr;
  QTableView* table_ = nullptr;
  QLineEdit* filter_ = nullptr;
  QCheckBox* everywhere_ = nullptr;
  QLabel* count_ = nullptr;
};

void installTables(Workbench& workbench);

}  // namespace flatlens

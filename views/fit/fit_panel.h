#pragma once

#include "views/document/document_panel.h"
#include "views/fit/fit_snapshot.h"

class QListWidget;
class QPlainTextEdit;
class QScrollArea;
class QTabWidget;

namespace flatlens {

class ArenaChart;
class FigureTable;

/// Whether the model fits a device. The report is made on another thread, again after each edit.
class FitPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit FitPanel(Workbench& workbench);

  QSize sizeHint() const override { return {900, fontMetrics().height() * 22}; }

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  void build();
  QWidget* buildProblemsPage();
  QWidget* buildResolverPage();
  void showSnapshot(FitSnapshotPtr snapshot);
  void showSummary();
  void showMicroProblems();
  void followDocument();
  void pick(const std::vector<EntityRef>& entities);

  ModelPtr asked_;
  Job measuring_;
  FitSnapshotPtr snapshot_;
  std::optional<SubgraphId> listed_;  ///< whose operators and groups the tables hold
  QScrollArea* summary_ = nullptr;
  QTabWidget* tabs_ = nullptr;
  ArenaChart* chart_ = nullptr;
  FigureTable* operators_ = nullptr;
  FigureTable* groups_ = nullptr;
  FigureTable* parts_ = nullptr;
  FigureTable* versions_ = nullptr;
  QListWidget* problems_ = nullptr;
  QPlainTextEdit* resolver_ = nullptr;
};

void installFit(Workbench& workbench);

}  // namespace flatlens

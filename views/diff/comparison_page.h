#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"
#include "views/document/workbench.h"

class QComboBox;
class QToolBar;

namespace flatlens {

class GraphPane;

/// One comparison, as a tab of the window.
class ComparisonPage : public QWidget {
  Q_OBJECT

 public:
  ComparisonPage(Workbench& workbench, ComparisonPtr comparison, ChangeKinds ignored = {});
  ~ComparisonPage() override;

  ComparisonState& state() { return state_; }
  /// Runs both models on another thread, from the subgraph in front if a signature names it.
  void run(InputRequest request, SampleOptions samples = {});
  /// The suffix tells the format: .html, .json, .csv, or else text.
  void saveReport(const QString& path);

 private:
  QToolBar* makeToolBar();
  QMenu* makeRunMenu();
  void askAndRun(const Question& question, InputRequest request, SampleOptions samples);
  void askWhereToSave();

  Workbench& workbench_;
  ComparisonState state_;
  GraphPane* graphs_;
  QComboBox* colours_;
  Job run_;
};

/// Compares on another thread, then adds a page. A side without a model is read from the file that it names.
void openComparison(Workbench& workbench, const Both<ComparedModel>& sides);

}  // namespace flatlens

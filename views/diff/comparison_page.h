#pragma once

#include <QPointer>
#include <QWidget>

#include "views/diff/comparison_state.h"
#include "views/document/workbench.h"

class QComboBox;
class QToolBar;

namespace flatlens {

class GraphPane;

/// Where a side comes from, so that the comparison can follow it: an open document, or else the file that it names.
struct ComparedSource {
  ComparedModel compared;
  QPointer<Document> document;

  ComparedSource(ComparedModel compared) : compared(std::move(compared)) {}
  /// As it is now, with its edits.
  explicit ComparedSource(Document& document);
};

/// One comparison, as a tab of the window.
class ComparisonPage : public QWidget {
  Q_OBJECT

 public:
  ComparisonPage(Workbench& workbench, ComparisonPtr comparison, ChangeKinds ignored = {});
  ~ComparisonPage() override;

  /// Another one once the page has followed a change.
  ComparisonState& state() { return *state_; }
  /// From now on it compares again, and repeats its last run, when one of them changes.
  void follow(const Both<ComparedSource>& sources);
  /// Runs both models on another thread, from the subgraph in front if a signature names it.
  void run(InputRequest request, SampleOptions samples = {});
  /// The suffix tells the format: .html, .json, .csv, or else text.
  void saveReport(const QString& path);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void present(ComparisonPtr comparison, ChangeKinds ignored);
  void compareAgain();
  QToolBar* makeToolBar();
  QMenu* makeRunMenu();
  QString rememberedSamples() const;
  void runOnWhatThereIs();
  void askAndRun(const Question& question, InputRequest request, SampleOptions samples);
  void askWhereToSave();

  Workbench& workbench_;
  std::unique_ptr<ComparisonState> state_;
  QWidget* content_ = nullptr;
  GraphPane* graphs_ = nullptr;
  QComboBox* colours_ = nullptr;
  std::vector<ComparedSource> sources_;  ///< none, or both
  std::optional<std::pair<InputRequest, SampleOptions>> lastRun_;
  bool isStale_ = false;
  Job comparing_;
  Job run_;
};

/// Compares on another thread, then adds a page. A side without a model is read from the file that it names.
void openComparison(Workbench& workbench, const Both<ComparedSource>& sources);

}  // namespace flatlens

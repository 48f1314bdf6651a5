#include <QHeaderView>
#include <QPushButton>
#include <QStatusBar>

#include "core/tools/check/validator.h"
#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/document/problem_tracker.h"
#include "views/document/slow_edits.h"
#include "views/edit/editor_parts.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

QIcon severityIcon(Severity severity) {
  return severity == Severity::Error ? themedIcon("error", Tone::Bad) : themedIcon("warning", Tone::Warning);
}

class ProblemsPanel : public DocumentPanel {
 public:
  explicit ProblemsPanel(Workbench& workbench)
      : DocumentPanel(workbench), list_(flatList({"Problem", "Code", "Fix"}, "problemList")) {
    list_->setUniformRowHeights(false);
    list_->setFrameShape(QFrame::NoFrame);
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    fixAll_->setObjectName("fixAll");
    fixAll_->setToolTip("Rewrite the model so that the target runs it. You see the changes first.");
    connect(fixAll_, &QPushButton::clicked, this, [this] { offerToFixAll(this->workbench(), *document()); });
    layRow(this, {{list_, 1}}, 8, {0, 0, 8, 0})->addWidget(fixAll_, 0, Qt::AlignVCenter);
    const auto reveal = [this](QTreeWidgetItem* item) {
      if (const auto row = static_cast<size_t>(list_->indexOfTopLevelItem(item)); row < shown_.size() && document())
        document()->reveal(shown_[row].where);
    };
    connect(list_, &QTreeWidget::itemClicked, this, reveal);
    connect(list_, &QTreeWidget::itemActivated, this, reveal);
  }

 protected:
  void refresh() override {
    constexpr size_t mostListed = 500;
    if (!document()) return;
    const ProblemTracker& tracker = ProblemTracker::of(workbench(), *document());
    // The fixes of an earlier snapshot may no longer be right.
    for (QToolButton* fix : list_->findChildren<QToolButton*>()) fix->setEnabled(false);
    if (!tracker.isCurrent()) return;
    const std::vector<Problem>& problems = tracker.problems();
    fixAll_->setEnabled(countErrors(problems) > 0);
    shown_.assign(problems.begin(), problems.begin() + std::min(problems.size(), mostListed));
    list_->clear();
    for (const Problem& problem : shown_) addRow(problem);
    if (problems.size() > mostListed)
      new QTreeWidgetItem(list_, {QString("and %1 more").arg(problems.size() - mostListed)});
    if (problems.empty()) (new QTreeWidgetItem(list_, {"No problems."}))->setIcon(0, themedIcon("check", Tone::Good));
  }

  void documentReplaced() override {
    shown_.clear();
    list_->clear();
  }

 private:
  void addRow(const Problem& problem) {
    auto* item = new QTreeWidgetItem(list_, {displayText(problem.message), toQt(problem.code)});
    item->setIcon(0, severityIcon(problem.severity));
    item->setToolTip(0, plainToolTip(item->text(0)));
    item->setForeground(1, toneColor(Tone::Muted, palette()));
    if (problem.fix.empty()) return;
    const Edit fix{problem.fix};
    QString title = toQt(fix.words.front()).replace('-', ' ');
    title[0] = title[0].toUpper();
    QToolButton* button = toolButton(themedIcon("edit"), title);
    button->setToolTip(plainToolTip(toQt(fix.summary())));
    connect(
        button, &QToolButton::clicked, document(),
        [bench = &workbench(), owner = document(), fix] { applyPatiently(*bench, *owner, fix); }, Qt::QueuedConnection);
    list_->setItemWidget(item, 2, button);
  }

  QTreeWidget* list_;
  QPushButton* fixAll_ = new QPushButton("Fix All…");
  std::vector<Problem> shown_;
};

void summarize(QToolButton& button, Workbench& workbench) {
  Document* document = workbench.currentDocument();
  button.setVisible(document && document->model()->dialect().canBeChecked &&
                    ProblemTracker::of(workbench, *document).hasChecked());
  if (!document) return;
  const std::vector<Problem>& problems = ProblemTracker::of(workbench, *document).problems();
  const auto errors = static_cast<int64_t>(countErrors(problems));
  QStringList parts;
  if (errors > 0) parts.append(countText(errors, "error"));
  if (std::ssize(problems) > errors) parts.append(countText(std::ssize(problems) - errors, "warning"));
  button.setText(parts.isEmpty() ? "No problems" : parts.join(", "));
  button.setIcon(problems.empty() ? themedIcon("check", Tone::Good) : severityIcon(problems.front().severity));
}

bool confirmErrors(Workbench& workbench, const Document& document) {
  constexpr size_t mostListed = 5;
  if (document.model() == document.file().model) return true;
  std::vector<Problem> problems;
  const auto check = [&problems, edited = document.model(), opened = document.file().model](const Progress& progress) {
    problems = problemsCaused(*opened, *edited);
    progress.throwIfCancelled();
  };
  if (!Jobs::wait(&workbench, "Checking " + document.title(), check)) return false;
  const size_t errors = countErrors(problems);
  if (errors == 0) return true;
  QStringList lines;
  for (size_t i = 0; i < std::min(errors, mostListed); ++i) lines.append("• " + displayText(problems[i].message));
  if (errors > mostListed) lines.append(QString("and %1 more").arg(errors - mostListed));
  const QString question = QString("%1 has %2, so it will not run. Save it anyway?")
                               .arg(document.title(), countText(static_cast<int64_t>(errors), "new error"));
  return askUser(&workbench, question, lines.join('\n'), {"Save Anyway"}) == 0;
}

}  // namespace

void installProblems(Workbench& workbench) {
  auto* panel = new ProblemsPanel(workbench);
  workbench.addDock("problems", "Problems", panel, Qt::BottomDockWidgetArea);
  workbench.addDocumentCommand(MenuId::Tools, {"&Adapt to the Target…"},
                               [&workbench](Document& document) { offerToFixAll(workbench, document); });
  QToolButton* summary = toolButton({}, {});
  summary->setObjectName("problemSummary");
  summary->setAutoRaise(true);
  workbench.statusBar()->addPermanentWidget(summary);
  summary->hide();
  QObject::connect(summary, &QToolButton::clicked, panel, [&workbench, panel] { workbench.showDock(panel); });
  const auto update = [&workbench, panel, summary] {
    summarize(*summary, workbench);
    panel->invalidate();
  };
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, update);
  QObject::connect(&workbench, &Workbench::documentOpened, panel, [&workbench, panel, update](Document* document) {
    QObject::connect(&ProblemTracker::of(workbench, *document), &ProblemTracker::checked, panel, update);
  });
  workbench.hooks().saveGuards.emplace_back(
      [&workbench](Document& document) { return confirmErrors(workbench, document); });
}

}  // namespace flatlens

#include "views/fit/fit_panel.h"

#include <utility>

#include <QClipboard>
#include <QGridLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QTabWidget>

#include "views/document/document_panel.h"
#include "views/document/plain_text.h"
#include "views/fit/arena_chart.h"
#include "views/fit/fit_rows.h"
#include "views/fit/shrink_page.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

QLabel* wrappingLabel(const QString& text, QPalette::ColorRole ink) {
  QLabel* label = plainLabel(text);
  label->setWordWrap(true);
  label->setForegroundRole(ink);
  label->setAlignment(Qt::AlignLeft | Qt::AlignTop);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QWidget* summarySheet(const FitSnapshot& snapshot) {
  auto* sheet = new QWidget;
  auto* grid = new QGridLayout(sheet);
  grid->setContentsMargins(10, 6, 10, 6);
  grid->setHorizontalSpacing(12);
  grid->setVerticalSpacing(3);
  grid->setColumnStretch(1, 1);
  int row = 0;
  for (const auto& [name, text] : summarizeFit(*snapshot.model, snapshot.report)) {
    QLabel* caption = wrappingLabel(toQt(name), QPalette::PlaceholderText);
    caption->setWordWrap(false);
    QLabel* value = wrappingLabel(toQt(text), QPalette::WindowText);
    value->setObjectName(caption->text());
    grid->addWidget(caption, row, 0);
    grid->addWidget(value, row++, 1);
  }
  if (const std::optional<ArenaPlan>& arena = snapshot.report.arena) {
    QString caveats = toQt(arenaCaveat(*arena));
    for (const std::string& note : arena->notes) caveats += ' ' + toQt(note);
    grid->setRowMinimumHeight(row++, 2);
    grid->addWidget(wrappingLabel(caveats, QPalette::PlaceholderText), row++, 0, 1, 2);
  }
  grid->setRowStretch(row, 1);
  return sheet;
}

QWidget* noticeSheet(const QString& text) {
  QLabel* label = wrappingLabel(text, QPalette::PlaceholderText);
  label->setMargin(10);
  return label;
}

/// Whether the model fits a device. The report is made on another thread, again after each edit.
class FitPanel : public DocumentPanel {
 public:
  explicit FitPanel(Workbench& workbench) : DocumentPanel(workbench) {
    layColumn(this, {});
    refreshOn(&Document::currentSubgraphChanged);
    refreshOn(&Document::selectionChanged);
  }

  QSize sizeHint() const override { return {900, fontMetrics().height() * 22}; }

 protected:
  void refresh() override {
    if (!tabs_) build();
    if (!document()) return;
    followDocument();
    // An edit and its undo end the job, and leave the same model.
    const bool isOnItsWay = measuring_.isRunning() || (snapshot_ && snapshot_->model == document()->model());
    const Target* target = &workbench().target();
    const bool isSameTarget = std::exchange(askedTarget_, target) == target;
    if (std::exchange(asked_, document()->model()) == document()->model() && isSameTarget && isOnItsWay) return;
    // The former figures stay, greyed, so that a small edit makes nothing flicker.
    summary_->setEnabled(false);
    if (!snapshot_) summary_->setWidget(noticeSheet("Measuring…"));
    measuring_ = workbench().jobs().run(
        "Measuring the model", *document(),
        [origin = document()->file(), target](const ModelPtr& model, const Progress& progress) {
          return takeFitSnapshot(model, origin, *target, progress);
        },
        [this](FitSnapshotPtr snapshot) { showSnapshot(std::move(snapshot)); },
        [this](const QString& cause) {
          asked_.reset();
          showSnapshot(nullptr);
          summary_->setWidget(noticeSheet(cause.isEmpty() ? "Measuring was cancelled." : cause));
        });
  }

  void documentReplaced() override {
    asked_.reset();
    measuring_ = {};
    if (tabs_) showSnapshot(nullptr);
  }

 private:
  // Put off until the dock first shows, which most launches never come to.
  void build() {
    summary_ = new QScrollArea;
    summary_->setFrameShape(QFrame::NoFrame);
    summary_->setWidgetResizable(true);
    chart_ = new ArenaChart;
    connect(chart_, &ArenaChart::picked, this, [this](const EntityRef& entity) { pick({entity}); });
    tabs_ = new QTabWidget;
    tabs_->setObjectName("sizeTabs");
    tabs_->setDocumentMode(true);
    tabs_->addTab(chart_, "Arena");
    tabs_->setTabToolTip(0,
                         "Tensors by operator and offset. The wheel zooms, with Ctrl the offsets; a drag pans, and a "
                         "double click shows all.");
    const auto addTable = [this](const QString& title) {
      auto* table = new FigureTable("fit" + title);
      connect(table, &FigureTable::picked, this, &FitPanel::pick);
      tabs_->addTab(table, title);
      return table;
    };
    tabs_->addTab(makeShrinkPage(workbench()), "Shrink");
    operators_ = addTable("Operators");
    groups_ = addTable("Groups");
    parts_ = addTable("File");
    versions_ = addTable("Versions");
    tabs_->addTab(buildProblemsPage(), "TFLite Micro");
    tabs_->addTab(buildResolverPage(), "Op Resolver");

    QSplitter* halves = splitterOf(Qt::Horizontal, {summary_, {tabs_, 1}}, {fontMetrics().averageCharWidth() * 58, 1});
    halves->setChildrenCollapsible(false);
    layout()->addWidget(halves);
  }

  QWidget* buildProblemsPage() {
    problems_ = new QListWidget;
    problems_->setObjectName("microProblems");
    problems_->setFrameShape(QFrame::NoFrame);
    problems_->setWordWrap(true);
    problems_->setIconSize({16, 16});
    problems_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto reveal = [this](QListWidgetItem* item) {
      if (const int row = problems_->row(item); row < std::ssize(snapshot_->report.microProblems))
        pick({snapshot_->report.microProblems[row].where});
    };
    connect(problems_, &QListWidget::itemClicked, this, reveal);
    connect(problems_, &QListWidget::itemActivated, this, reveal);
    return problems_;
  }

  QWidget* buildResolverPage() {
    resolver_ = new QPlainTextEdit;
    resolver_->setObjectName("resolverSource");
    resolver_->setAccessibleName("Op resolver");
    resolver_->setReadOnly(true);
    resolver_->setFrameShape(QFrame::NoFrame);
    resolver_->setFont(fixedFont());
    resolver_->setLineWrapMode(QPlainTextEdit::NoWrap);
    auto* copy = new QPushButton(themedIcon("copy"), "Copy");
    copy->setObjectName("copyResolver");
    connect(copy, &QPushButton::clicked, this, [this] {
      QGuiApplication::clipboard()->setText(resolver_->toPlainText());
      workbench().showStatus("Copied the op resolver");
    });
    auto* page = new QWidget;
    page->setBackgroundRole(QPalette::Base);
    page->setAutoFillBackground(true);
    layRow(page, {{resolver_, 1}}, -1, {4, 4, 8, 0})->addWidget(copy, 0, Qt::AlignTop);
    return page;
  }

  void showSnapshot(FitSnapshotPtr snapshot) {
    snapshot_ = std::move(snapshot);
    listed_.reset();
    chart_->setSnapshot(snapshot_);
    summary_->setEnabled(true);
    summary_->setWidget(snapshot_ ? summarySheet(*snapshot_) : new QWidget);
    showMicroProblems();
    resolver_->setPlainText(snapshot_ ? toQt(snapshot_->report.resolverSource) : QString());
    if (!snapshot_) {
      for (FigureTable* table : {operators_, groups_, parts_, versions_}) table->setRows({});
      return;
    }
    parts_->setRows(filePartRows(snapshot_));
    versions_->setRows(operatorVersionRows(snapshot_));
    tabs_->setTabVisible(tabs_->indexOf(chart_) + 1, snapshot_->model->dialect().hasTargets);
    for (int tab = tabs_->indexOf(versions_); tab < tabs_->count(); ++tab)
      tabs_->setTabVisible(tab, snapshot_->model->dialect().hasTargets);
    followDocument();
  }

  void showMicroProblems() {
    problems_->clear();
    if (!snapshot_) return;
    for (const Problem& problem : snapshot_->report.microProblems)
      new QListWidgetItem(
          problem.severity == Severity::Error ? themedIcon("error", Tone::Bad) : themedIcon("warning", Tone::Warning),
          displayText(problem.message), problems_);
    if (problems_->count() == 0) new QListWidgetItem(themedIcon("check", Tone::Good), "No obstacle found.", problems_);
  }

  void followDocument() {
    if (!snapshot_) return;
    const SubgraphId subgraph = document()->currentSubgraph();
    if (std::exchange(listed_, subgraph) != subgraph) {
      operators_->setRows(operatorFootprintRows(snapshot_, subgraph));
      groups_->setRows(groupFootprintRows(snapshot_, subgraph));
    }
    chart_->setSelection(document()->selection());
    const EntityRef selected = document()->selected();
    const auto* op = std::get_if<OperatorRef>(&selected);
    const SubgraphFootprint* part = op && op->subgraph == subgraph ? footprintOf(*snapshot_, subgraph) : nullptr;
    std::optional<int> row;
    for (int i = 0; part && i < std::ssize(part->operators); ++i)
      if (part->operators[i].id == op->id) row = i;
    operators_->showRow(row);
  }

  void pick(const std::vector<EntityRef>& entities) {
    if (!document() || entities.empty()) return;
    if (entities.size() == 1) return document()->reveal(entities.front());
    document()->select(entities);
    if (entityExists(*document()->model(), entities.front())) document()->scrollTo(entities.front());
  }

  ModelPtr asked_;
  const Target* askedTarget_ = nullptr;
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

}  // namespace

void installFit(Workbench& workbench) {
  auto* panel = new FitPanel(workbench);
  workbench.addDock("fit", "Will It Fit?", panel, Qt::BottomDockWidgetArea);
  workbench.addDocumentCommand(MenuId::View, {"&Will It Fit?", QKeySequence("Ctrl+Shift+M"), "chip", "Fit"},
                               [&workbench, panel](Document&) { workbench.showDock(panel); });
}

}  // namespace flatlens

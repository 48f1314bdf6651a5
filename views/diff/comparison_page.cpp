#include "views/diff/comparison_page.h"

#include <QActionGroup>
#include <QComboBox>
#include <QFileDialog>
#include <QMenu>
#include <QTimer>
#include <QToolBar>

#include "core/base/files.h"
#include "core/formats/model_file.h"
#include "views/diff/change_list.h"
#include "views/diff/comparison_panels.h"
#include "views/diff/graph_pane.h"
#include "views/diff/html_report.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/inputs/input_questions.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr int64_t randomSamplesInWindow = 4;

QString shortName(const ComparedModel& side) { return QFileInfo(displayText(side.name)).fileName(); }

}  // namespace

ComparisonPage::ComparisonPage(Workbench& workbench, ComparisonPtr comparison, ChangeKinds ignored)
    : workbench_(workbench),
      state_(std::move(comparison), ignored),
      graphs_(new GraphPane(state_)),
      colours_(new QComboBox) {
  const auto& [a, b] = state_.comparison().sides;
  setWindowTitle(shortName(a) + " → " + shortName(b));
  auto* changes = new ChangeList(state_);
  QSplitter* top = splitterOf(Qt::Horizontal, {changes, {graphs_, 1}}, {300, 700});
  QSplitter* left = splitterOf(Qt::Vertical, {{top, 1}, makeErrorPanel(state_, workbench)}, {500, 240});
  QSplitter* all = splitterOf(Qt::Horizontal, {{left, 1}, makeDetailPanel(state_, workbench.jobs())}, {1000, 420});
  layColumn(this, {makeToolBar(), {all, 1}}, 0);
  setFocusProxy(graphs_);
  if (graphs_->isUnchangedCollapsed()) changes->step(1);

  connect(
      &state_, &ComparisonState::numbersChanged, this,
      [this] {
        colours_->setEnabled(true);
        if (colours_->currentIndex() == 0) colours_->setCurrentIndex(1);
        const NumericComparison& numbers = *state_.numbers();
        if (!numbers.ranking.empty()) state_.reveal(numbers.tensors[numbers.ranking.front()]);
      },
      Qt::QueuedConnection);
}

// The parts refer to the state, so they go first.
ComparisonPage::~ComparisonPage() { qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly)); }

QToolBar* ComparisonPage::makeToolBar() {
  auto* bar = new QToolBar;
  bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  bar->setIconSize({16, 16});
  auto* modes = new QActionGroup(bar);
  for (const bool sideBySide : {false, true}) {
    QAction* mode = bar->addAction(sideBySide ? "Side by Side" : "Merged", this,
                                   [this, sideBySide] { graphs_->setSideBySide(sideBySide); });
    modes->addAction(checkable(mode, !sideBySide));
  }
  bar->addSeparator();
  QAction* collapse =
      checkable(bar->addAction(themedIcon("group"), "Collapse Unchanged"), graphs_->isUnchangedCollapsed());
  collapse->setToolTip("Show each unchanged stretch as one card; a double click opens it");
  connect(collapse, &QAction::toggled, graphs_, &GraphPane::setUnchangedCollapsed);
  bar->addSeparator();

  QToolButton* run = toolButton(themedIcon("run"), "Run Both");
  run->setPopupMode(QToolButton::InstantPopup);
  run->setMenu(makeRunMenu());
  bar->addWidget(run);
  colours_->addItems({"Colour by category", "Colour by local error", "Colour by accumulated error"});
  colours_->setEnabled(false);
  connect(colours_, &QComboBox::currentIndexChanged, this, [this](int index) {
    constexpr std::array<ErrorStats TensorError::*, 3> errors{nullptr, &TensorError::local, &TensorError::accumulated};
    graphs_->setErrorShown(errors[index]);
  });
  bar->addWidget(colours_);
  bar->addSeparator();
  bar->addAction(themedIcon("compare"), "Swap A and B", this, [this] {
    openComparison(workbench_, {state_.comparison().sides[SideB], state_.comparison().sides[SideA]});
    deleteLater();
  });
  bar->addAction(themedIcon("export"), "Save Report…", this, &ComparisonPage::askWhereToSave);
  return bar;
}

QMenu* ComparisonPage::makeRunMenu() {
  auto* menu = new QMenu(this);
  const auto runOn = [this](const QStringList& paths) {
    InputRequest request;
    for (const QString& path : paths)
      if (!path.isEmpty()) request.files.push_back(path.toStdString());
    if (!request.files.empty()) run(request);
  };
  menu->addAction("On Input Files…", this, [this, runOn] {
    runOn(QFileDialog::getOpenFileNames(this, "One file for each input", lastModelFolder()));
  });
  menu->addAction("On Each File of a Folder…", this, [this, runOn] {
    runOn({QFileDialog::getExistingDirectory(this, "A folder of inputs", lastModelFolder())});
  });
  menu->addAction("On Random Inputs", this, [this] { run({.randomSeed = 0}, {randomSamplesInWindow}); });
  return menu;
}

void ComparisonPage::run(InputRequest request, SampleOptions samples) {
  using Outcome = std::variant<NumbersPtr, Question>;
  const std::vector<Signature>& signatures = state_.comparison().model(SideA).signatures;
  const auto signature = std::ranges::find(signatures, graphs_->subgraphs()[SideA], &Signature::subgraph);
  request.options.canAsk = true;
  const auto work = [comparison = state_.sharedComparison(), key = signature != signatures.end() ? signature->key : "",
                     request, samples, target = &workbench_.target()](const Progress& progress) -> Outcome {
    try {
      const PairedInputs inputs(comparison, key, request, samples);
      return std::make_shared<const NumericComparison>(
          compareNumbers(*comparison, inputs, {.run = {.target = target}, .keepValues = true}, progress));
    } catch (const Question& question) {
      return question;
    }
  };
  run_ = workbench_.jobs().run("Running both models", work, [=, this](Outcome outcome) {
    if (const Question* question = std::get_if<Question>(&outcome))
      return QTimer::singleShot(0, this, [=, this, asked = *question] { askAndRun(asked, request, samples); });
    if (request.options.picture.normalization)
      rememberPixelRange(state_.comparison().sides[SideA].file, request.options.picture.normalization);
    state_.setNumbers(std::get<NumbersPtr>(std::move(outcome)));
  });
}

void ComparisonPage::askAndRun(const Question& question, InputRequest request, SampleOptions samples) {
  attempt(this, "The models were not run.", [&] {
    if (question.topic == Question::Topic::StoredScale) {
      samples.trustsScale = askUser(this, "Trust the quantized model's input scale?",
                                    "These samples are stored values, and only that scale says what they mean. If it "
                                    "is wrong, the comparison will not show it. Real values would.",
                                    {"Trust It"}) == 0;
      if (!samples.trustsScale) return;
    } else if (!settleQuestion(this, question, state_.comparison().sides[SideA].file, request.options)) {
      return;
    }
    run(request, samples);
  });
}

void ComparisonPage::askWhereToSave() {
  const QString path = askWhereToWrite(this, "Save Report", "comparison",
                                       {{"HTML", "html"}, {"Text", "txt"}, {"JSON", "json"}, {"CSV", "csv"}});
  if (!path.isEmpty()) attempt(this, "The report was not saved.", [&] { saveReport(path); });
}

void ComparisonPage::saveReport(const QString& path) {
  const NumbersPtr numbers = state_.numbers();
  const Report report{state_.comparison(), numbers.get(), state_.ignored()};
  const QString suffix = QFileInfo(path).suffix().toLower();
  std::vector<std::string> files;
  for (const ComparedModel& side : state_.comparison().sides) files.push_back(splitModelPath(side.name).file);
  for (const Document* document : workbench_.documents()) files.push_back(sourceOf(document->file()).file);
  const InputFiles inputs(files);
  const bool saved = Jobs::wait(this, "Saving the report", [&](const Progress& progress) {
    const std::string content = suffix == "html"   ? htmlReport(report, progress)
                                : suffix == "json" ? jsonReport(report)
                                : suffix == "csv"  ? csvReport(report)
                                                   : textReport(report, SIZE_MAX);
    writeFile(path.toStdString(), Bytes::copyOf(content));
  });
  if (saved) workbench_.showStatus("Saved " + QFileInfo(path).fileName());
}

void openComparison(Workbench& workbench, const Both<ComparedModel>& sides) {
  const auto work = [sides](const Progress& progress) {
    Both<ComparedModel> opened = sides;
    for (ComparedModel& side : opened)
      if (!side.model) side = openComparedModel(side.name);
    return std::make_shared<const Comparison>(std::move(opened), progress);
  };
  const auto show = [&workbench](const ComparisonPtr& comparison) {
    workbench.whenFree([&workbench, comparison] { workbench.addPage(new ComparisonPage(workbench, comparison)); });
  };
  workbench.jobs()
      .run(QString("Comparing %1 with %2").arg(shortName(sides[SideA]), shortName(sides[SideB])), work, show)
      .detach();
}

}  // namespace flatlens

#include "views/diff/comparison_page.h"

#include <QActionGroup>
#include <QComboBox>
#include <QFileDialog>
#include <QFileSystemWatcher>
#include <QLabel>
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
#include "views/document/remembered.h"
#include "views/inputs/input_questions.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr int64_t randomSamplesInWindow = 4;

QString shortName(const ComparedModel& side) { return QFileInfo(displayText(side.name)).fileName(); }

auto comparingJob(const ComparedSource& a, const ComparedSource& b) {
  const auto now = [](const ComparedSource& source) {
    return source.document ? ComparedSource(*source.document).compared : source.compared;
  };
  return [sides = Both<ComparedModel>{now(a), now(b)}](const Progress& progress) {
    Both<ComparedModel> opened = sides;
    for (ComparedModel& side : opened)
      if (!side.model) side = openComparedModel(side.name);
    return std::make_shared<const Comparison>(std::move(opened), progress);
  };
}

}  // namespace

ComparedSource::ComparedSource(Document& document)
    : compared{document.model(), document.title().toStdString()}, document(&document) {
  if (document.model() == document.file().model)
    compared.file = document.file().bytes;
  else
    compared.name += " (edited)";
}

ComparisonPage::ComparisonPage(Workbench& workbench, ComparisonPtr comparison, ChangeKinds ignored)
    : workbench_(workbench) {
  layColumn(this, {}, 0);
  present(std::move(comparison), ignored);
}

// The parts refer to the state, so they go first.
ComparisonPage::~ComparisonPage() { delete content_; }

void ComparisonPage::present(ComparisonPtr comparison, ChangeKinds ignored) {
  run_ = {};
  delete content_;
  state_ = std::make_unique<ComparisonState>(std::move(comparison), ignored);
  graphs_ = new GraphPane(*state_);
  colours_ = new QComboBox;
  const auto& [a, b] = state_->comparison().sides;
  setWindowTitle(shortName(a) + " → " + shortName(b));
  QLabel* headline = plainLabel();
  headline->setObjectName("comparisonHeadline");
  headline->setFont(bolded(font()));
  headline->setWordWrap(true);
  headline->setMargin(8);
  const auto tell = [this, headline] {
    headline->setText(toQt(reportHeadline({state_->comparison(), nullptr, state_->ignored()})));
  };
  tell();
  connect(state_.get(), &ComparisonState::ignoredChanged, headline, tell);
  auto* changes = new ChangeList(*state_);
  QSplitter* top = splitterOf(Qt::Horizontal, {changes, {graphs_, 1}}, {300, 700});
  QSplitter* left = splitterOf(Qt::Vertical, {{top, 1}, makeErrorPanel(*state_, workbench_)}, {500, 240});
  QSplitter* all = splitterOf(Qt::Horizontal, {{left, 1}, makeDetailPanel(*state_, workbench_.jobs())}, {1000, 420});
  content_ = new QWidget;
  layColumn(content_,
            {layRow(nullptr, {{headline, 1}, makeComparisonSearch(*state_)}, 8, {0, 0, 8, 0}), makeToolBar(), {all, 1}},
            0);
  layout()->addWidget(content_);
  setFocusProxy(graphs_);
  if (graphs_->isUnchangedCollapsed()) changes->step(1);

  connect(
      state_.get(), &ComparisonState::numbersChanged, content_,
      [this] {
        colours_->setEnabled(true);
        if (colours_->currentIndex() == 0) colours_->setCurrentIndex(1);
        const NumericComparison& numbers = *state_->numbers();
        if (!state_->resumeStepping() && !numbers.ranking.empty())
          state_->reveal(numbers.tensors[numbers.ranking.front()]);
      },
      Qt::QueuedConnection);
}

void ComparisonPage::follow(const Both<ComparedSource>& sources) {
  sources_ = {sources[SideA], sources[SideB]};
  // A program that writes a file takes a moment to finish.
  auto* settling = new QTimer(this);
  settling->setSingleShot(true);
  settling->setInterval(300);
  connect(settling, &QTimer::timeout, this, [this] {
    isStale_ = true;
    if (isVisible()) compareAgain();
  });
  auto* watcher = new QFileSystemWatcher(this);
  connect(watcher, &QFileSystemWatcher::fileChanged, settling, qOverload<>(&QTimer::start));
  for (const ComparedSource& source : sources_) {
    if (source.document) connect(source.document, &Document::modelChanged, settling, qOverload<>(&QTimer::start));
    if (source.compared.model) continue;
    const QString file = fileOfModel(QString::fromStdString(source.compared.name));
    watcher->addPath(file);
    // A file that was replaced is no longer watched.
    connect(settling, &QTimer::timeout, watcher, [watcher, file] { watcher->addPath(file); });
  }
}

void ComparisonPage::showEvent(QShowEvent* event) {
  QWidget::showEvent(event);
  if (isStale_) compareAgain();
}

void ComparisonPage::compareAgain() {
  isStale_ = false;
  const auto show = [this](const ComparisonPtr& comparison) {
    workbench_.whenFree([page = QPointer(this), comparison] {
      if (!page) return;
      page->present(comparison, page->state_->ignored());
      if (page->lastRun_) page->run(page->lastRun_->first, page->lastRun_->second);
    });
  };
  comparing_ = workbench_.jobs().run("Comparing again", comparingJob(sources_[0], sources_[1]), show,
                                     [this](const QString& cause) {
                                       if (!cause.isEmpty())
                                         workbench_.showStatus("The comparison is out of date: " + cause);
                                     });
}

QString ComparisonPage::rememberedSamples() const {
  for (const ComparedSource& source : sources_)
    if (QString path = source.document
                           ? rememberedChoice(*source.document, Choice::Samples)
                           : rememberedChoice(QString::fromStdString(source.compared.name), Choice::Samples);
        QFileInfo::exists(path))
      return path;
  return {};
}

void ComparisonPage::runOnWhatThereIs() {
  const QString samples = rememberedSamples();
  if (samples.isEmpty()) return run({.randomSeed = 0}, {randomSamplesInWindow});
  run({.files = {samples.toStdString()}});
}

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
  addStepActions(*bar, *state_, [this] {
    if (!run_.isRunning()) runOnWhatThereIs();
  });
  colours_->addItems({"Colour by category", "Colour by local error", "Colour by accumulated error"});
  colours_->setEnabled(false);
  connect(colours_, &QComboBox::currentIndexChanged, this, [this](int index) {
    constexpr std::array<ErrorStats TensorError::*, 3> errors{nullptr, &TensorError::local, &TensorError::accumulated};
    graphs_->setErrorShown(errors[index]);
  });
  bar->addWidget(colours_);
  bar->addSeparator();
  bar->addAction(themedIcon("compare"), "Swap A and B", this, [this] {
    const auto& [a, b] = state_->comparison().sides;
    openComparison(workbench_,
                   sources_.empty() ? Both<ComparedSource>{b, a} : Both<ComparedSource>{sources_[1], sources_[0]});
    deleteLater();
  });
  bar->addAction(themedIcon("export"), "Save Report…", this, &ComparisonPage::askWhereToSave);
  return bar;
}

QMenu* ComparisonPage::makeRunMenu() {
  auto* menu = new QMenu(graphs_);
  const auto runOn = [this](const QStringList& paths) {
    InputRequest request;
    for (const QString& path : paths)
      if (!path.isEmpty()) request.files.push_back(path.toStdString());
    if (!request.files.empty()) run(request);
  };
  QAction* remembered = menu->addAction("On the Model's Samples", this, &ComparisonPage::runOnWhatThereIs);
  connect(menu, &QMenu::aboutToShow, remembered,
          [this, remembered] { remembered->setEnabled(!rememberedSamples().isEmpty()); });
  menu->addAction("On Input Files…", this, [this, runOn] {
    runOn(QFileDialog::getOpenFileNames(this, "One file for each input", lastModelFolder()));
  });
  menu->addAction("On Each File of a Folder…", this, [this, runOn] {
    const QString folder = QFileDialog::getExistingDirectory(this, "A folder of inputs", lastModelFolder());
    for (const ComparedSource& source : sources_)
      if (source.document && !folder.isEmpty()) rememberChoice(*source.document, Choice::Samples, folder);
    runOn({folder});
  });
  menu->addAction("On Random Inputs", this, [this] { run({.randomSeed = 0}, {randomSamplesInWindow}); });
  return menu;
}

void ComparisonPage::run(InputRequest request, SampleOptions samples) {
  using Outcome = std::variant<NumbersPtr, Question>;
  const std::vector<Signature>& signatures = state_->comparison().model(SideA).signatures;
  const auto signature = std::ranges::find(signatures, graphs_->subgraphs()[SideA], &Signature::subgraph);
  request.options.canAsk = true;
  lastRun_ = {request, samples};
  const auto work = [comparison = state_->sharedComparison(), key = signature != signatures.end() ? signature->key : "",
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
      rememberPixelRange(state_->comparison().sides[SideA].file, request.options.picture.normalization);
    state_->setNumbers(std::get<NumbersPtr>(std::move(outcome)));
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
    } else if (!settleQuestion(this, question, state_->comparison().sides[SideA].file, request.options)) {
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
  const NumbersPtr numbers = state_->numbers();
  const ComparisonPtr comparison = state_->sharedComparison();
  const Report report{*comparison, numbers.get(), state_->ignored(), true};
  const QString suffix = QFileInfo(path).suffix().toLower();
  std::vector<std::string> files;
  for (const ComparedModel& side : state_->comparison().sides) files.push_back(splitModelPath(side.name).file);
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

void openComparison(Workbench& workbench, const Both<ComparedSource>& sources) {
  const auto show = [&workbench, sources](const ComparisonPtr& comparison) {
    workbench.whenFree([&workbench, sources, comparison] {
      auto* page = new ComparisonPage(workbench, comparison);
      page->follow(sources);
      workbench.addPage(page);
    });
  };
  const auto& [a, b] = sources;
  workbench.jobs()
      .run(QString("Comparing %1 with %2").arg(shortName(a.compared), shortName(b.compared)), comparingJob(a, b), show)
      .detach();
}

}  // namespace flatlens

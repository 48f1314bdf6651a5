#include "views/quantize/quantize_page.h"

#include <ranges>

#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QPointer>
#include <QPushButton>
#include <QSizePolicy>
#include <QSplitter>
#include <QTreeWidget>
#include <QTreeWidgetItem>

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/edit/sample_words.h"
#include "core/tools/quantize/quantize.h"
#include "views/document/plain_text.h"
#include "views/document/slow_edits.h"
#include "views/graph/graph_view.h"
#include "views/quantize/range_view.h"
#include "views/samples/sample_commands.h"
#include "views/samples/sample_pages.h"
#include "views/theme/trade_off_chart.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

/// The edit `quantize`, then one for each range that the user has moved. The document has none of them yet.
struct QuantizedDraft {
  std::vector<EditResult> steps;
  QuantizeReport report;
};

QComboBox* choiceOf(const QString& name, std::initializer_list<std::pair<const char*, const char*>> items) {
  auto* box = new QComboBox;
  box->setObjectName(name);
  for (const auto& [text, word] : items) box->addItem(text, word);
  return box;
}

class QuantizePage : public QWidget {
 public:
  QuantizePage(Workbench& workbench, Document& document, QString samples)
      : workbench_(workbench), document_(&document), samples_(std::move(samples)) {
    setWindowTitle("Quantize " + document.title());
    layOut();
    for (const QComboBox* box : {weights_, activations_})
      connect(box, &QComboBox::currentIndexChanged, this, &QuantizePage::start);
    connect(&workbench, &Workbench::targetChanged, this, &QuantizePage::start);
    connect(&document, &Document::modelChanged, this, &QObject::deleteLater);
    connect(&document, &QObject::destroyed, this, &QObject::deleteLater);
    connect(graph_, &GraphView::selectionChanged, this, &QuantizePage::showRange);
    connect(range_, &RangeView::rangeChosen, this, &QuantizePage::moveRange);
    connect(apply_, &QPushButton::clicked, this, [this] {
      workbench_.showDocument(*document_);
      document_->append(draft_.steps);
    });
    start();
  }

 private:
  void layOut() {
    headline_->setObjectName("quantizeHeadline");
    headline_->setFont(bolded(font()));
    headline_->setWordWrap(true);
    apply_->setObjectName("applyQuantizing");
    range_->setObjectName("rangeView");
    graph_->setObjectName("quantizedGraph");
    graph_->setColouring({ColourMode::Type});
    graph_->setMinimapVisible(false);
    notes_->setWordWrap(true);
    notes_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    tensor_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto *left = new QWidget, *lower = new QWidget;
    layColumn(left, {{chart_, 3}, {trials_, 2}, {notes_, 2}}, 6, {0, 0, 6, 0});
    layColumn(lower, {tensor_, {range_, 1}}, 4, {6, 4, 0, 0});
    layColumn(this,
              {layRow(nullptr, {{headline_, 1}, weights_, activations_, apply_}, 8),
               {splitterOf(Qt::Horizontal, {left, {splitterOf(Qt::Vertical, {{graph_, 1}, lower}, {500, 200}), 1}},
                           {560, 700}),
                1}},
              8, {12, 12, 12, 12});
  }

  void start() {
    if (!document_) return;

    withSampleOptions(
        workbench_, *document_, [this, alive = QPointer(this)](const ValueFileOptions& options, const AskAgain& ask) {
          if (!alive) return;
          show({}, toQt(fmt::format("Quantizing for {}…", workbench_.target().name)));
          const SampleRequest samples{{.files = {samples_.toStdString()}, .options = options}};
          Edit edit{sampleWords(samples)};
          edit.words.insert(edit.words.begin(),
                            {"quantize", "--weights", weights_->currentData().toString().toStdString(), "--activations",
                             activations_->currentData().toString().toStdString()});
          const auto work = [samples, model = document_->model(),
                             edit = withTarget(edit, workbench_.target().name)](const Progress& progress) {
            // An edit cannot ask, so a first sample is read here.
            std::vector<std::string> notes;
            sampleTrials(*model, samples, {}, 1, notes);
            EditResult result = performEdit(*model, edit, progress);
            auto report = std::any_cast<QuantizeReport>(std::exchange(result.report, {}));
            return QuantizedDraft{{std::move(result)}, std::move(report)};
          };
          const auto done = [this, ask](std::variant<QuantizedDraft, Question> result) {
            if (auto* draft = std::get_if<QuantizedDraft>(&result)) return show(std::move(*draft), {});
            show({}, "The model does not say how to read these samples.");
            ask(std::get<Question>(result));
          };
          job_ =
              workbench_.jobs().run("Quantizing " + document_->title(), orQuestion(work), done,
                                    [this](const QString& cause) { show({}, cause.isEmpty() ? "Cancelled." : cause); });
        });
  }

  void show(QuantizedDraft draft, const QString& status) {
    draft_ = std::move(draft);
    apply_->setEnabled(!draft_.steps.empty());
    trials_->clear();
    notes_->clear();
    chart_->setPoints({}, false);
    const ModelPtr model = draft_.steps.empty() ? document_->model() : draft_.steps.back().model;
    graph_->setModel(model, document_->currentSubgraph());
    showRange();
    headline_->setText(status);
    if (draft_.steps.empty()) return;
    const QuantizeReport& report = draft_.report;
    headline_->setText(toQt(fmt::format("From {} to {}, judged on {} {}, as {} computes.",
                                        byteSizeText(report.before.bytes), byteSizeText(report.after.bytes),
                                        report.judgedSamples, report.judgedOn, report.target->name)));
    for (const std::vector<std::string>& row : trialRows(report) | std::views::drop(1)) {
      auto* item = new QTreeWidgetItem(trials_);
      for (int column = 0; column < std::ssize(row); ++column) item->setText(column, toQt(row[column]));
    }
    trials_->header()->resizeSections(QHeaderView::ResizeToContents);
    for (const auto& [form, count] : report.forms) notes_->addItem(countText(count, "operator") + " in " + toQt(form));
    for (const EditNote& note : draft_.steps.front().notes) notes_->addItem(displayText(note.text));
    plotTrials();
  }

  /// By agreement where the outputs are scores, or else by SQNR, which the float model has no finite figure for.
  void plotTrials() {
    const QuantizeReport& report = draft_.report;
    if (!report.after.distance) return;
    const bool isRanked = report.after.distance->agreement().has_value();
    std::vector trials{report.after, report.before};
    trials.insert(trials.end(), report.others.begin(), report.others.end());
    std::vector<TradeOffChart::Point> points;
    for (const QuantizeTrial& trial : trials)
      if (const double merit = isRanked ? 100 * trial.distance->agreement().value_or(0) : trial.distance->sqnr();
          std::isfinite(merit))
        points.push_back({{trial.bytes / 1024.0, merit}, toQt(trial.title)});
    chart_->setUpwardAxis({isRanked ? "Same class as float" : "SQNR", [isRanked](double merit) {
                             if (isRanked && merit > 100) return QString();
                             return QString::number(merit) + (isRanked ? "%" : " dB");
                           }});
    chart_->setPoints(points, false);
    chart_->choose(0);
  }

  /// The selected tensor, or the selected operator's output.
  std::optional<TensorRef> selectedTensor() const {
    if (graph_->selection().empty() || !entityExists(*graph_->model(), graph_->selection().back())) return std::nullopt;
    if (const auto* tensor = std::get_if<TensorRef>(&graph_->selection().back())) return *tensor;
    const auto op = std::get<OperatorRef>(graph_->selection().back());
    const std::vector<TensorId>& outputs = (*graph_->model())[op].outputs;
    return outputs.empty() ? std::nullopt : std::optional(TensorRef{op.subgraph, outputs[0]});
  }

  void showRange() {
    const std::optional<TensorRef> tensor = selectedTensor();
    tensor_->setText(tensor ? displayText(describe(*graph_->model(), *tensor)) : QString());
    if (tensor && draft_.report.seen.contains(*tensor) && isQuantizedActivation((*graph_->model())[*tensor]))
      range_->show(draft_.report.seen.at(*tensor), rangeOf((*graph_->model())[*tensor]));
    else
      range_->showNotice(tensor ? "This tensor has no range of its own."
                                : "Click an operator to see its output's values, and to drag its range.");
  }

  void moveRange(ValueRange range) {
    const Edit edit{
        {"set-range", referenceText(*selectedTensor()), fmt::to_string(range.low), fmt::to_string(range.high)}};
    const auto work = [draft = draft_, edit](const Progress& progress) {
      QuantizedDraft moved = draft;
      // Moving the same range again replaces the former move.
      if (moved.steps.size() > 1 && moved.steps.back().edit.words[1] == edit.words[1]) moved.steps.pop_back();
      moved.steps.push_back(performEdit(*moved.steps.back().model, edit));
      QuantizeTrial former =
          std::exchange(moved.report.after, moved.report.judge("after", *moved.steps.back().model, progress));
      former.title = "with the fitted ranges";
      if (draft.steps.size() == 1) moved.report.others.push_back(former);
      return moved;
    };
    apply_->setEnabled(false);
    job_ = workbench_.jobs().run(
        "Trying the range", work, [this](QuantizedDraft moved) { show(std::move(moved), {}); },
        [this](const QString& cause) {
          show(draft_, {});
          workbench_.showStatus(cause);
        });
  }

  Workbench& workbench_;
  QPointer<Document> document_;
  QString samples_;
  QuantizedDraft draft_;
  QLabel* headline_ = plainLabel();
  QLabel* tensor_ = mutedLabel();
  QComboBox* weights_ = choiceOf("weightBits", {{"8-bit weights", "8"}, {"4-bit weights where they do", "4"}});
  QComboBox* activations_ = choiceOf("activationBits", {{"16-bit activations where needed", "auto"},
                                                        {"8-bit activations", "8"},
                                                        {"16-bit activations", "16"},
                                                        {"Float activations", "float"}});
  QPushButton* apply_ = new QPushButton("&Apply");
  TradeOffChart* chart_ =
      new TradeOffChart({"File size", [](double size) { return QString("%1 KiB").arg(size); }}, {"Accuracy"});
  QTreeWidget* trials_ = flatList({"Model", "Bytes", "Arena", "Same class", "SQNR"}, "quantizeTrials");
  QListWidget* notes_ = new QListWidget;
  GraphView* graph_ = new GraphView;
  RangeView* range_ = new RangeView;
  Job job_;
};

}  // namespace

void installQuantizing(Workbench& workbench) {
  const auto open = [&workbench](Document& document, const QString& samples) {
    chooseSamples(workbench, document, samples);
    if (!samples.isEmpty()) workbench.addPage(new QuantizePage(workbench, document, samples));
  };
  workbench.addDocumentCommand(
      MenuId::Tools, {"Quantize on the Samples", QKeySequence("Ctrl+Shift+Q"), "histogram", "Quantize"},
      [&workbench, open](Document& document) { open(document, samplesOf(workbench, document)); });
  workbench.addDocumentCommand(MenuId::Tools, {"&Quantize on a Folder…"}, [&workbench, open](Document& document) {
    open(document, QFileDialog::getExistingDirectory(&workbench, "Choose the Folder of Samples"));
  });
  workbench.addDocumentCommand(MenuId::Tools, {"Quantize on an Array or a Table…"},
                               [&workbench, open](Document& document) {
                                 open(document, QFileDialog::getOpenFileName(&workbench, "Choose the Samples"));
                               });
  workbench.addDocumentCommand(MenuId::Tools, {"Quantize the &Weights Alone"}, [&workbench](Document& document) {
    applyPatiently(workbench, document, {{"quantize"}});
  });
  workbench.hooks().fileDrops.emplace_back([&workbench, open](const QStringList& paths) {
    Document* document = workbench.currentDocument();
    if (!document || paths.size() != 1 || !document->model()->dialect().canBeEdited ||
        hasQuantizedActivations(*document->model()) || !holdsSamples(*document, paths[0]))
      return false;
    const int choice = askUser(&workbench, "What are these samples for?", {}, {"Evaluate", "Quantize"});
    if (choice == 1) open(*document, paths[0]);
    return choice != 0;
  });
}

}  // namespace flatlens

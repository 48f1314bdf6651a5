#include <ranges>

#include <QAbstractItemView>
#include <QComboBox>
#include <QFileDialog>
#include <QFileInfo>
#include <QHeaderView>
#include <QItemSelectionModel>
#include <QLabel>
#include <QListView>
#include <QPointer>
#include <QPushButton>
#include <QShowEvent>
#include <QSignalBlocker>
#include <QTableView>
#include <QTreeWidget>
#include <QTreeWidgetItem>

#include "core/base/files.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/evaluate/evaluation_report.h"
#include "views/debug/debug_session.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/samples/confusion_view.h"
#include "views/samples/gallery_model.h"
#include "views/samples/sample_commands.h"
#include "views/samples/sample_pages.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct ScoredSamples {
  std::shared_ptr<const Evaluation> evaluation;
  std::vector<SampleOutcome> outcomes;
};

enum class GalleryFilter : uint8_t { All, Wrong, Disputed, Cell };

class EvaluationPage : public QWidget {
 public:
  EvaluationPage(Workbench& workbench, Document& document, const QString& samples)
      : workbench_(workbench), document_(&document), samples_(samples) {
    setWindowTitle(document.title() + " on " + QFileInfo(samples).fileName());
    rival_->setObjectName("rivalModel");
    rival_->addItem("Compare with no other model");
    for (Document* other : workbench.documents())
      if (other != &document) {
        rivals_.emplace_back(other);
        rival_->addItem("Compare with " + other->title());
      }
    rival_->setEnabled(!rivals_.empty());
    layOut();
    connect(rival_, &QComboBox::currentIndexChanged, this, &EvaluationPage::start);
    connect(&workbench, &Workbench::targetChanged, this, &EvaluationPage::start);
    connect(&document, &Document::modelChanged, this, [this] {
      isStale_ = true;
      if (isVisible()) start();
    });
    connect(&document, &QObject::destroyed, this, &QObject::deleteLater);
    start();
  }

 private:
  void layOut() {
    headline_->setObjectName("evaluationHeadline");
    headline_->setFont(bolded(font()));
    for (QLabel* label : {headline_, notes_}) label->setWordWrap(true);
    auto* answers = new QPushButton("Answers…");
    auto* labels = new QPushButton("Labels…");
    auto* save = new QPushButton(themedIcon("export"), "Report…");
    connect(answers, &QPushButton::clicked, this, [this] { choose(truth_, "Choose a CSV or an Array of Answers"); });
    connect(labels, &QPushButton::clicked, this, [this] { choose(labels_, "Choose the Names of the Classes"); });
    connect(save, &QPushButton::clicked, this,
            [this] { attempt(this, "The report was not saved.", [this] { saveReport(); }); });

    models_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    matrix_->setObjectName("confusionMatrix");
    matrix_->setModel(confusion_);
    matrix_->setSelectionMode(QAbstractItemView::SingleSelection);
    matrix_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("00000") + 4);
    matrix_->horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
    gallery_->setObjectName("gallery");
    gallery_->setModel(pictures_);
    gallery_->setViewMode(QListView::IconMode);
    gallery_->setMovement(QListView::Static);
    gallery_->setResizeMode(QListView::Adjust);
    gallery_->setUniformItemSizes(true);
    gallery_->setSpacing(6);
    filter_->setObjectName("galleryFilter");
    filter_->addItems(
        {"All samples", "Those it gets wrong", "Those on which the models disagree", "Those of the chosen cell"});
    connect(filter_, &QComboBox::currentIndexChanged, this, &EvaluationPage::fillGallery);
    connect(models_, &QTreeWidget::currentItemChanged, this, &EvaluationPage::showModel);
    connect(matrix_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
      if (!matrix_->selectionModel()->hasSelection()) return;
      cell_ = confusion_->cellOf(matrix_->selectionModel()->selectedIndexes().front());
      filter_->setCurrentIndex(static_cast<int>(GalleryFilter::Cell));
      fillGallery();
    });
    connect(gallery_, &QListView::activated, this, [this](const QModelIndex& index) {
      const int64_t sample = pictures_->at(index).sample;
      if (Document* document = shownModel() == 0 ? document_.data() : rival())
        attempt(this, "The sample cannot be opened.",
                [&] { debugSamples(workbench_, *document, *scored_.evaluation->samples, sample, sample); });
    });

    auto *left = new QWidget, *right = new QWidget;
    layColumn(left,
              {mutedLabel("True classes downward, chosen ones across. Click a cell for its samples."), {matrix_, 1}}, 8,
              {0, 6, 6, 0});
    layColumn(right, {layRow(nullptr, {filter_, {count_, 1}}, 8), {gallery_, 1}}, 4, {6, 0, 0, 0});
    layColumn(this,
              {layRow(nullptr, {{headline_, 1}, rival_, answers, labels, save}, 8),
               models_,
               notes_,
               {splitterOf(Qt::Horizontal, {left, right}, {500, 600}), 1}},
              8, {12, 12, 12, 12});
  }

  void showEvent(QShowEvent* /*event*/) override {
    if (isStale_) start();
  }

  Document* rival() const { return rival_->currentIndex() > 0 ? rivals_[rival_->currentIndex() - 1].data() : nullptr; }
  size_t shownModel() const { return std::max(models_->currentIndex().row(), 0); }

  void choose(QString& path, const QString& caption) {
    const QString chosen = QFileDialog::getOpenFileName(this, caption, QFileInfo(samples_).path());
    if (chosen.isEmpty()) return;
    path = chosen;
    start();
  }

  void start() {
    isStale_ = false;
    if (!document_) return;

    withSampleOptions(
        workbench_, *document_, [this, alive = QPointer(this)](const ValueFileOptions& options, const AskAgain& ask) {
          if (!alive) return;
          show({}, "Evaluating…");
          const RunInputs& inputs = DebugSession::of(document_)->inputs();
          EvaluationRequest request{.signature = inputs.signature,
                                    .run = {.target = &workbench_.target()},
                                    .samples = {{.files = {samples_.toStdString()}, .options = options}},
                                    .answers = {truth_.toStdString(), inputs.labels}};
          for (const Document* document : {document_.data(), rival()})
            if (document) request.models.push_back({document->title().toStdString(), document->model()});
          const auto work = [request, labels = labels_.toStdString()](const Progress& progress) {
            EvaluationRequest whole = request;
            if (!labels.empty()) whole.answers.labels = parseLabels(decodeText(readFile(labels)));
            for (EvaluatedModel& each : whole.models) each.model = runnableModel(each.model);
            ScoredSamples scored;
            scored.evaluation = std::make_shared<const Evaluation>(
                evaluate(whole, progress, [&](const SampleOutcome& outcome) { scored.outcomes.push_back(outcome); }));
            return scored;
          };
          const auto done = [this, ask](std::variant<ScoredSamples, Question> result) {
            if (auto* scored = std::get_if<ScoredSamples>(&result)) return show(std::move(*scored), {});
            show({}, "The model does not say how to read these samples.");
            ask(std::get<Question>(result));
          };
          job_ =
              workbench_.jobs().run("Evaluating " + document_->title(), orQuestion(work), done,
                                    [this](const QString& cause) { show({}, cause.isEmpty() ? "Cancelled." : cause); });
        });
  }

  void show(ScoredSamples scored, const QString& status) {
    scored_ = std::move(scored);
    const Evaluation* evaluation = scored_.evaluation.get();
    headline_->setText(evaluation ? toQt(evaluationHeadline(*evaluation)) : status);
    const QSignalBlocker quiet(models_);
    models_->clear();
    models_->setVisible(evaluation != nullptr);
    QStringList notes;
    if (evaluation) {
      for (const std::vector<std::string>& row : modelTable(*evaluation).rows) {
        QStringList cells;
        for (const std::string& cell : row) cells << toQt(cell);
        if (notes.isEmpty()) {
          models_->setColumnCount(static_cast<int>(cells.size()));
          models_->setHeaderLabels(cells);
          notes << toQt(fmt::to_string(fmt::join(evaluation->notes, ". ")));
        } else {
          new QTreeWidgetItem(models_, cells);
        }
      }
      models_->setCurrentItem(models_->topLevelItem(0));
      for (int column = 0; column < models_->columnCount(); ++column) {
        models_->resizeColumnToContents(column);
        models_->setColumnWidth(column, models_->columnWidth(column) + 24);
      }
      models_->setFixedHeight(models_->header()->sizeHint().height() +
                              models_->topLevelItemCount() * models_->sizeHintForRow(0) + 4);
      for (const SampleFailures::Failure& failure : evaluation->failures.first | std::views::take(3))
        notes << toQt(failure.message);
    }
    notes_->setText(notes.join('\n').trimmed());
    showModel();
  }

  void showModel() {
    confusion_->show(scored_.evaluation, shownModel());
    if (static_cast<GalleryFilter>(filter_->currentIndex()) == GalleryFilter::Cell) filter_->setCurrentIndex(0);
    fillGallery();
  }

  bool passes(const SampleOutcome& outcome) const {
    switch (static_cast<GalleryFilter>(filter_->currentIndex())) {
      case GalleryFilter::Wrong: return outcome.isWrong(shownModel());
      case GalleryFilter::Disputed: return outcome.isDisputed();
      case GalleryFilter::Cell:
        return cell_ ==
               std::pair(static_cast<int64_t>(outcome.answer.value_or(-2)), outcome.predictions[shownModel()].choice);
      default: return true;
    }
  }

  void fillGallery() {
    std::vector<SampleOutcome> shown;
    std::ranges::copy_if(scored_.outcomes, std::back_inserter(shown), std::bind_front(&EvaluationPage::passes, this));
    std::ranges::stable_sort(shown, std::greater(),
                             [&](const SampleOutcome& outcome) { return outcome.predictions[shownModel()].error; });
    count_->setText(countText(std::ssize(shown), "sample"));
    pictures_->show(scored_.evaluation, std::move(shown));
  }

  void saveReport() {
    require(scored_.evaluation != nullptr, "there is no result yet");
    const QString path =
        askWhereToWrite(this, "Save the Report", "evaluation.html", {{"Web page", "html"}, {"JSON", "json"}});
    if (path.isEmpty()) return;
    std::vector<SampleOutcome> shown;
    std::ranges::copy_if(scored_.outcomes, std::back_inserter(shown),
                         [&](const SampleOutcome& outcome) { return isForPage(outcome, shown.size()); });
    Jobs::wait(this, "Saving the report", [&](const Progress&) {
      writeFile(path.toStdString(), Bytes::copyOf(path.endsWith(".json") ? evaluationJson(*scored_.evaluation)
                                                                         : evaluationPage(*scored_.evaluation, shown)));
    });
  }

  Workbench& workbench_;
  QPointer<Document> document_;
  std::vector<QPointer<Document>> rivals_;
  QString samples_, truth_, labels_;
  ScoredSamples scored_;
  std::pair<int64_t, int64_t> cell_{-1, -1};
  bool isStale_ = false;
  QLabel* headline_ = plainLabel();
  QLabel* notes_ = mutedLabel();
  QLabel* count_ = mutedLabel();
  QComboBox* rival_ = new QComboBox;
  QComboBox* filter_ = new QComboBox;
  QTreeWidget* models_ = flatList({}, "evaluatedModels");
  QTableView* matrix_ = new QTableView;
  QListView* gallery_ = new QListView;
  ConfusionModel* confusion_ = new ConfusionModel(this);
  GalleryModel* pictures_ = new GalleryModel(workbench_.jobs(), this);
  Job job_;
};

}  // namespace

QWidget* makeEvaluationPage(Workbench& workbench, Document& document, const QString& samples) {
  return new EvaluationPage(workbench, document, samples);
}

}  // namespace flatlens

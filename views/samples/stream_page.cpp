#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QPainter>
#include <QPointer>
#include <QSpinBox>

#include "core/samples/front_end.h"
#include "views/debug/debug_session.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/outputs/output_painter.h"
#include "views/samples/sample_commands.h"
#include "views/samples/sample_pages.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct StreamResult {
  std::shared_ptr<const SampleSet> samples;
  ScorePlot plot;
};

class ScoreView : public QWidget {
 public:
  std::optional<StreamResult> result;
  std::function<void(size_t sample)> hovered, opened;

 private:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    if (result) paintScores(painter, rect(), result->plot, palette());
  }
  void mouseMoveEvent(QMouseEvent* event) override {
    if (result) hovered(sampleAtPlace(rect(), result->plot, event->position().x()));
  }
  void mouseDoubleClickEvent(QMouseEvent* event) override {
    if (result) opened(sampleAtPlace(rect(), result->plot, event->position().x()));
  }
};

class StreamPage : public QWidget {
 public:
  StreamPage(Workbench& workbench, Document& document, const QString& recording)
      : workbench_(workbench), document_(&document), recording_(recording) {
    setWindowTitle(document.title() + " on " + QFileInfo(recording).fileName());
    frontEnd_->setObjectName("frontEnd");
    frontEnd_->setPlaceholderText("Choose what makes the features");
    frontEnd_->addItems(
        {"None: the model takes the samples", "microfrontend, as microWakeWord", "A model as the front end…"});
    frontEnd_->setCurrentIndex(-1);
    for (auto [box, prefix] : {std::pair(stride_, "Stride "), std::pair(hop_, "Hop ")}) {
      box->setRange(0, 1'000'000);
      box->setPrefix(prefix);
      box->setSpecialValueText(QString(prefix) + "as usual");
      box->setKeyboardTracking(false);
      connect(box, &QSpinBox::valueChanged, this, &StreamPage::start);
    }
    stride_->setToolTip("Samples from one frame of the front end to the next");
    hop_->setToolTip("Frames from one invocation to the next, or without a front end, samples");
    status_->setObjectName("streamStatus");
    status_->setWordWrap(true);
    view_->setMouseTracking(true);
    view_->hovered = [this](size_t sample) {
      QString text = displayText(view_->result->samples->name(sample));
      for (const ScorePlot::Curve& curve : view_->result->plot.curves)
        text += QString("   %1 %2").arg(displayText(curve.label)).arg(curve.values[sample], 0, 'g', 3);
      reading_->setText(text + "   Double-click to debug up to here.");
    };
    view_->opened = [this](size_t sample) {
      if (document_)
        attempt(this, "The stream cannot be opened.", [&] {
          debugSamples(workbench_, *document_, *view_->result->samples, 0, static_cast<int64_t>(sample));
        });
    };
    layColumn(this, {layRow(nullptr, {{status_, 1}, frontEnd_, stride_, hop_}, 8), {view_, 1}, reading_}, 8,
              {12, 12, 12, 12});
    connect(frontEnd_, &QComboBox::activated, this, [this](int index) {
      frontEndName_ = index == 2   ? askForModels(this, "Choose the Front End").value(0)
                      : index == 1 ? "microfrontend"
                                   : "";
      start();
    });
    connect(&workbench, &Workbench::targetChanged, this, &StreamPage::start);
    connect(&document, &Document::modelChanged, this, &StreamPage::start);
    connect(&document, &QObject::destroyed, this, &QObject::deleteLater);
    if (!recording.endsWith(".wav", Qt::CaseInsensitive)) frontEnd_->setCurrentIndex(0);
    start();
  }

 private:
  void start() {
    view_->result.reset();
    view_->update();
    status_->setText(frontEnd_->currentIndex() < 0 ? "A model does not say how its features are made." : "Running…");
    if (frontEnd_->currentIndex() < 0 || !document_) return;
    withSampleOptions(
        workbench_, *document_, [this, alive = QPointer(this)](const ValueFileOptions& options, const AskAgain& ask) {
          if (!alive) return;
          const auto given = [](const QSpinBox* box) {
            return box->value() > 0 ? std::optional<int64_t>(box->value()) : std::nullopt;
          };
          const auto work = [model = document_->model(), inputs = DebugSession::of(document_)->inputs(),
                             target = &workbench_.target(), name = frontEndName_.toStdString(), stride = given(stride_),
                             request = SampleRequest{{.files = {recording_.toStdString()}, .options = options},
                                                     Splitting::Stream,
                                                     given(hop_)}](const Progress& progress) {
            SampleRequest whole = request;
            if (!name.empty()) whole.inputs.options.frontEnd = openFrontEnd(name, {}, stride);
            const auto samples = std::make_shared<const SampleSet>(*model, inputs.entryPoint(*model), whole);
            return StreamResult{
                samples,
                plotOf(*model, runSequence(model, inputs.signature, {.target = target}, samples, true, {}, progress),
                       inputs.labels)};
          };
          const auto done = [this, ask](std::variant<StreamResult, Question> result) {
            if (const auto* question = std::get_if<Question>(&result)) return ask(*question);
            const SampleSet& samples = *view_->result.emplace(std::get<StreamResult>(std::move(result))).samples;
            status_->setText(
                countText(samples.size(), "invocation") +
                toQt(fmt::format(" on {}. {}", workbench_.target().name, fmt::join(samples.notes(), "; "))));
            view_->update();
          };
          job_ = workbench_.jobs().run(
              "Streaming " + document_->title(), orQuestion(work), done,
              [this](const QString& cause) { status_->setText(cause.isEmpty() ? "Cancelled." : cause); });
        });
  }

  Workbench& workbench_;
  QPointer<Document> document_;
  QString recording_, frontEndName_;
  QLabel* status_ = plainLabel();
  QLabel* reading_ = mutedLabel(" ");
  QComboBox* frontEnd_ = new QComboBox;
  QSpinBox* stride_ = new QSpinBox;
  QSpinBox* hop_ = new QSpinBox;
  ScoreView* view_ = new ScoreView;
  Job job_;
};

}  // namespace

QWidget* makeStreamPage(Workbench& workbench, Document& document, const QString& recording) {
  return new StreamPage(workbench, document, recording);
}

}  // namespace flatlens

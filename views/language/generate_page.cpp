#include "views/language/generate_page.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QListWidget>
#include <QListWidgetItem>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>
#include <QTimer>
#include <QTreeWidget>
#include <QTreeWidgetItem>

#include "core/samples/npy.h"
#include "core/samples/sample_runs.h"
#include "core/tools/generate/generation.h"
#include "views/debug/debug_session.h"
#include "views/document/plain_text.h"
#include "views/language/attention_view.h"
#include "views/theme/icons.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr size_t shownRivals = 8;

/// Tokens on their way from the job to the page.
struct Arrivals {
  std::mutex mutex;
  std::vector<GeneratedToken> tokens;
};

class GeneratePage : public QWidget {
 public:
  GeneratePage(Workbench& workbench, Document& document, LanguagePtr language)
      : workbench_(workbench), document_(document), language_(std::move(language)) {
    setWindowTitle("Text from " + document.title());
    prompt_->setObjectName("prompt");
    prompt_->setPlaceholderText("Type a prompt, and press Enter");
    chat_->setChecked(language_->hasTemplate());
    chat_->setEnabled(language_->hasTemplate());
    count_->setRange(1, 4096);
    count_->setValue(64);
    count_->setSuffix(" tokens");
    tokens_->setObjectName("generatedTokens");
    tokens_->setFlow(QListView::LeftToRight);
    tokens_->setWrapping(true);
    tokens_->setResizeMode(QListView::Adjust);
    tokens_->setSpacing(2);
    debug_->setObjectName("debugToken");
    debug_->setEnabled(false);
    status_->setWordWrap(true);
    auto* start = new QPushButton(themedIcon("run"), "Generate");
    auto* side = new QWidget;
    layColumn(side, {{rivals_, 1}, debug_}, 6, {6, 0, 0, 0});
    layColumn(this,
              {layRow(nullptr, {{prompt_, 1}, chat_, count_, start}, 8),
               status_,
               {splitterOf(Qt::Vertical,
                           {splitterOf(Qt::Horizontal, {{tokens_, 1}, side}, {800, 300}), {attention_, 1}}, {280, 420}),
                1}},
              8, {12, 12, 12, 12});
    setFocusProxy(prompt_);
    connect(&watch_, &QTimer::timeout, this, &GeneratePage::takeArrivals);
    connect(start, &QPushButton::clicked, this, &GeneratePage::start);
    connect(prompt_, &QLineEdit::returnPressed, this, &GeneratePage::start);
    connect(tokens_, &QListWidget::currentRowChanged, this, &GeneratePage::showToken);
    connect(debug_, &QPushButton::clicked, this, &GeneratePage::debugStep);
    connect(&document, &Document::modelChanged, this, &GeneratePage::forget);
    connect(&workbench, &Workbench::targetChanged, this, &GeneratePage::forget);
    connect(&document, &QObject::destroyed, this, [this] { delete this; });
  }

 private:
  void forget() {
    generating_ = {};
    program_.reset();
    watch_.stop();
    arrivals_ = std::make_shared<Arrivals>();
    generation_ = {};
    tokens_->clear();
    status_->clear();
  }

  void start() {
    const ProgramPtr known = program_;
    forget();
    const GenerationRequest request{prompt_->text().toStdString(), !chat_->isChecked(), count_->value(), shownRivals};
    watch_.start(30);
    const auto work = [known, request, model = document_.model(), target = &workbench_.target(), language = language_,
                       arrivals = arrivals_](const Progress& progress) {
      const ProgramPtr program = known ? known : std::make_shared<const Program>(model, *target);
      Decoder decoder(program, {.threads = usableCores()});
      return std::pair(program, generate(
                                    decoder, *language, request,
                                    [&](const GeneratedToken& token) {
                                      const std::scoped_lock lock(arrivals->mutex);
                                      arrivals->tokens.push_back(token);
                                    },
                                    progress));
    };
    generating_ = workbench_.jobs().run(
        "Generating", work,
        [this](std::pair<ProgramPtr, Generation> result) {
          takeArrivals();
          watch_.stop();
          std::tie(program_, generation_) = std::move(result);
          double milliseconds = 0;
          for (const GeneratedToken& token : generation_.tokens) milliseconds += token.milliseconds;
          status_->setText(QString("%1 in, %2 out, %3 a second. The redder a token, the less sure the model was.")
                               .arg(countText(std::ssize(generation_.prompt), "token"))
                               .arg(generation_.tokens.size())
                               .arg(1000 * generation_.tokens.size() / milliseconds, 0, 'f', 0));
          showToken(tokens_->currentRow());
        },
        [this](const QString& cause) { status_->setText(cause.isEmpty() ? "Cancelled." : cause); });
  }

  void takeArrivals() {
    const std::scoped_lock lock(arrivals_->mutex);
    for (const GeneratedToken& token : std::exchange(arrivals_->tokens, {}))
      (new QListWidgetItem(displayText(language_->label(token.token)), tokens_))
          ->setBackground(blend(palette().base().color(), toneColor(Tone::Bad, palette()),
                                0.35 * (1 - token.rivals[0].probability)));
  }

  void showToken(int index) {
    rivals_->clear();
    attention_->show({}, {});
    debug_->setEnabled(false);
    replaying_ = {};
    if (index < 0 || index >= std::ssize(generation_.tokens)) return;
    for (const Rival& rival : generation_.tokens[index].rivals)
      new QTreeWidgetItem(
          rivals_, {displayText(language_->label(rival.token)), QString("%1%").arg(100 * rival.probability, 0, 'f', 1),
                    QString::number(rival.token)});
    const auto work = [index, program = program_, generation = generation_](const Progress& progress) {
      Decoder decoder(program, {.threads = usableCores()});
      return replayStep(decoder, generation, index, progress);
    };
    replaying_ = workbench_.jobs().run("Replaying the step", work, [this, index](DecodingStep step) {
      QStringList labels;
      for (const int32_t token : generation_.before(index)) labels << displayText(language_->label(token));
      attention_->show(std::move(step.attention), labels);
      stepInputs_ = std::move(step.inputs);
      debug_->setEnabled(true);
    });
  }

  void debugStep() {
    DebugSession& session = *DebugSession::of(&document_);
    RunInputs inputs = session.inputs();
    inputs.signature = "decode";
    const EntryPoint entry = inputs.entryPoint(*document_.model());
    for (size_t i = 0; i < stepInputs_.size(); ++i)
      inputs.sources[entry.inputs[i].tensor] = {
          RunInputs::Source::Kind::File, 0, fmt::format("token {}", tokens_->currentRow()), writeNpy(*stepInputs_[i])};
    session.setInputs(inputs);
    session.stop();
    workbench_.showDocument(document_);
    document_.showSubgraph(entry.subgraph);
    session.move([](Debugger& debugger, const Progress& progress) { debugger.resume(progress); });
  }

  Workbench& workbench_;
  Document& document_;
  LanguagePtr language_;
  ProgramPtr program_;
  Generation generation_;
  std::vector<ArrayPtr> stepInputs_;
  QLineEdit* prompt_ = new QLineEdit;
  QCheckBox* chat_ = new QCheckBox("As a chat");
  QSpinBox* count_ = new QSpinBox;
  QLabel* status_ = mutedLabel();
  QListWidget* tokens_ = new QListWidget;
  QTreeWidget* rivals_ = flatList({"Token", "Probability", "Id"}, "rivalTokens");
  QPushButton* debug_ = new QPushButton(themedIcon("step-into"), "Debug This Step");
  AttentionView* attention_ = new AttentionView;
  std::shared_ptr<Arrivals> arrivals_;
  QTimer watch_;
  Job generating_, replaying_;
};

}  // namespace

void installGenerating(Workbench& workbench) {
  workbench.addDocumentCommand(MenuId::Tools, {"&Generate Text…"}, [&workbench](Document& document) {
    require(isDecoder(*document.model()),
            "This is no language model: it has no signature 'decode' that takes and gives a cache.");
    const bool asks = !bringsTokenizer(document.file());
    const QString path =
        asks ? QFileDialog::getOpenFileName(&workbench, "Choose the Tokenizer", QFileInfo(document.path()).path())
             : QString();
    if (!asks || !path.isEmpty())
      workbench.addPage(new GeneratePage(workbench, document, openLanguage(document.file(), path.toStdString())));
  });
}

}  // namespace flatlens

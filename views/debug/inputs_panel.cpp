#include "views/debug/inputs_panel.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDragEnterEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/files.h"
#include "core/samples/labels.h"
#include "views/debug/run_previews.h"
#include "views/document/entity_text.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/inputs/input_questions.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

using SourceKind = RunInputs::Source::Kind;

constexpr int mostInputRowsOnShow = 5;
constexpr QSize previewSize(200, 140);

QString sourceText(const RunInputs::Source& source) {
  if (source.kind == SourceKind::File) return QFileInfo(toQt(source.path)).fileName();
  if (source.kind == SourceKind::Typed) return displayText(source.content.text());
  return source.kind == SourceKind::Zeros ? "zeros" : QString("random, seed %1").arg(source.seed);
}

QString realsText(const std::vector<float>& values) { return toQt(fmt::format("{}", fmt::join(values, ","))); }

}  // namespace

InputsPanel::InputsPanel(Workbench& workbench)
    : SessionPanel(workbench),
      signature_(new QComboBox),
      list_(flatList({"Input", "Value"})),
      preview_(plainLabel()),
      notes_(mutedLabel()),
      pictureOptions_(new QWidget),
      mean_(new QLineEdit),
      deviation_(new QLineEdit),
      bgr_(new QCheckBox("BGR")),
      classes_(flatList({"Top classes", "Score"}, "topClasses")) {
  setAcceptDrops(true);
  for (const QTreeWidget* list : {list_, classes_}) list->header()->setSectionResizeMode(QHeaderView::Stretch);
  classes_->header()->setStretchLastSection(false);
  classes_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  signature_->setToolTip("The signature to run");
  preview_->setAlignment(Qt::AlignCenter);
  notes_->setWordWrap(true);
  mean_->setPlaceholderText("mean");
  deviation_->setPlaceholderText("std");
  pictureOptions_->setToolTip(
      "Pixels from 0 to 255 become (pixel − mean) / std.\nGive one number, or one for each channel with commas.");
  layRow(pictureOptions_, {mean_, deviation_, bgr_});

  auto* buttons = new QHBoxLayout;
  const auto addButton = [&](const QString& text, const std::function<void(TensorRef)>& action) {
    auto* button = new QPushButton(text);
    button->setMinimumWidth(1);
    connect(button, &QPushButton::clicked, this, [this, action] {
      if (const std::optional<TensorRef> input = currentInput()) action(*input);
    });
    buttons->addWidget(button);
  };
  addButton("File…", [this](TensorRef input) {
    feed(QFileDialog::getOpenFileNames(
             this, "Choose an Input", {},
             "Inputs (*.png *.jpg *.jpeg *.bmp *.wav *.npy *.npz *.csv *.txt *.bin *.raw);;All files (*)"),
         input);
  });
  addButton("Type…", [this](TensorRef input) { askForValues(input); });
  addButton("Random", [this](TensorRef input) {
    changeInputs([&](RunInputs& inputs) { inputs.sources[input] = {.seed = inputs.sourceOf(input).seed + 1}; });
  });
  addButton("Zeros", [this](TensorRef input) {
    changeInputs([&](RunInputs& inputs) { inputs.sources[input] = {SourceKind::Zeros}; });
  });
  auto* labels = new QPushButton("Labels…");

  layColumn(this, {signature_, list_, buttons, preview_, notes_, pictureOptions_, {classes_, 1}}, -1, {6, 6, 6, 6})
      ->addWidget(labels, 0, Qt::AlignRight);

  connect(&workbench, &Workbench::documentOpened, this, [this](const Document* opened) {
    connect(DebugSession::of(opened), &DebugSession::inputsChanged, this, [this] {
      inputsStale_ = true;
      invalidate();
    });
  });
  connect(signature_, &QComboBox::activated, this, [this] {
    changeInputs([&](RunInputs& inputs) { inputs.signature = signature_->currentData().toByteArray().toStdString(); });
  });
  connect(list_, &QTreeWidget::currentItemChanged, this, &InputsPanel::refreshPreview);
  for (const QLineEdit* field : {mean_, deviation_})
    connect(field, &QLineEdit::returnPressed, this, &InputsPanel::applyPictureOptions);
  connect(bgr_, &QCheckBox::clicked, this, &InputsPanel::applyPictureOptions);
  connect(labels, &QPushButton::clicked, this, &InputsPanel::chooseLabels);
}

bool InputsPanel::changeInputs(const std::function<void(RunInputs&)>& change) {
  RunInputs inputs = session()->inputs();
  if (!attempt(this, "The inputs are unchanged.", [&] { change(inputs); })) return false;
  session()->setInputs(std::move(inputs));
  // A run that has not moved yet would otherwise go on with the old values.
  if (const RunSnapshot* run = currentRun(); run && run->furthest == 0) session()->stop();
  return true;
}

std::vector<RunInputs> InputsPanel::readFiles(RunInputs inputs, const QStringList& paths,
                                              std::optional<TensorRef> input) {
  const ModelPtr model = document()->model();
  const size_t perInvocation = input ? 1 : inputs.entryPoint(*model).inputs.size();
  std::vector<RunInputs> sequence{inputs};
  try {
    const bool loaded = Jobs::wait(this, "Reading inputs", [&](const Progress& progress) {
      for (qsizetype i = 0; i < paths.size(); ++i) {
        progress.report(static_cast<double>(i) / paths.size());
        if (i > 0 && i % perInvocation == 0) sequence.push_back(sequence.front());
        sequence.back().assign(*model, paths[i].toStdString(), input);
      }
    });
    return loaded ? sequence : std::vector<RunInputs>();
  } catch (const Question& question) {
    const Bytes file = document()->file().bytes;
    if (!settleQuestion(this, question, file, inputs.options)) return {};
    sequence = readFiles(inputs, paths, input);
    if (question.topic == Question::Topic::PixelRange) rememberPixelRange(file, inputs.options.picture.normalization);
    return sequence;
  }
}

void InputsPanel::feed(const QStringList& paths, std::optional<TensorRef> input) {
  if (paths.empty()) return;
  attempt(this, "That file cannot be an input of this model.", [&] {
    const std::vector<RunInputs> sequence = readFiles(session()->inputs(), paths, input);
    if (sequence.empty()) return;
    session()->stop();
    session()->setInputs(sequence.front());
    session()->move([sequence](Debugger& debugger, const Progress& progress) {
      for (const RunInputs& next : std::span(sequence).subspan(1))
        debugger.timeline().addInvocation(next.invocation(debugger.model()));
      debugger.resume(progress);
    });
    workbench().showDock(this);
  });
}

void InputsPanel::dragEnterEvent(QDragEnterEvent* event) {
  if (session()) acceptLocalFiles(*event);
}

void InputsPanel::dropEvent(QDropEvent* event) {
  const QStringList paths = acceptLocalFiles(*event);
  if (QTreeWidgetItem* row = list_->itemAt(list_->viewport()->mapFrom(this, event->position().toPoint())))
    list_->setCurrentItem(row);
  // After the drop has ended, since a message box inside it would hold up the program it came from.
  QTimer::singleShot(0, this, [this, paths] { feed(paths, currentInput()); });
}

void InputsPanel::applyPictureOptions() {
  const bool changed = changeInputs([&](RunInputs& inputs) {
    PictureOptions& picture = inputs.options.picture;
    picture.normalization = parseNormalization(mean_->text().toStdString(), deviation_->text().toStdString());
    picture.normalizationSource = "the fields below";
    picture.bgr = bgr_->isChecked();
    inputs.invocation(*document()->model());
  });
  if (!changed) return;
  rememberPixelRange(document()->file().bytes, session()->inputs().options.picture.normalization);
  session()->stop();
  session()->move([](Debugger& debugger, const Progress& progress) { debugger.resume(progress); });
}

void InputsPanel::askForValues(TensorRef input) {
  const Model& model = *document()->model();
  const QString text = QInputDialog::getText(this, "Type an Input",
                                             "Values for " + declaredTypeText(model[input]) + ", between commas:");
  if (text.isEmpty()) return;
  changeInputs([&](RunInputs& inputs) {
    inputs.sources[input] = {.kind = SourceKind::Typed, .content = Bytes::copyOf(text.toStdString())};
    inputs.valueOf(*document()->model(), input);
  });
}

void InputsPanel::chooseLabels() {
  const QString path = QFileDialog::getOpenFileName(this, "Choose Labels", {}, "Text (*.txt *.csv);;All files (*)");
  if (!path.isEmpty())
    changeInputs([&](RunInputs& inputs) { inputs.labels = parseLabels(decodeText(readFile(path.toStdString()))); });
}

std::optional<TensorRef> InputsPanel::currentInput() const {
  const auto row = static_cast<size_t>(list_->currentIndex().row());
  return row < ports_.size() ? std::optional(ports_[row].tensor) : std::nullopt;
}

void InputsPanel::documentReplaced() {
  inputsStale_ = true;
  ports_.clear();
  previewJob_ = {};
}

void InputsPanel::refresh() {
  if (!session()) return;
  if (std::exchange(inputsStale_, false)) refreshInputs();
  listTopClasses(*classes_, *session());
}

void InputsPanel::refreshInputs() {
  const Model& model = *document()->model();
  const RunInputs& inputs = session()->inputs();
  signature_->clear();
  for (const Signature& signature : model.signatures)
    signature_->addItem(displayText(signature.key), QByteArray::fromStdString(signature.key));
  signature_->setVisible(model.signatures.size() > 1);

  const int row = std::max(list_->currentIndex().row(), 0);
  const QSignalBlocker quiet(list_);
  list_->clear();
  ports_.clear();
  const EntryPoint entry = inputs.entryPoint(model);
  signature_->setCurrentIndex(signature_->findData(QByteArray::fromStdString(entry.signature)));
  ports_ = entry.inputs;
  for (const Port& port : ports_) {
    const QString name = port.name().empty() ? tensorTitle(model, port.tensor) : displayText(port.name());
    auto* item = new QTreeWidgetItem(list_, {name, sourceText(inputs.sourceOf(port.tensor))});
    item->setToolTip(0, plainToolTip(name + '\n' + declaredTypeText(model[port.tensor])));
  }
  list_->setCurrentItem(list_->topLevelItem(row < list_->topLevelItemCount() ? row : 0));
  list_->setFixedHeight(list_->header()->sizeHint().height() + 6 +
                        std::max(list_->sizeHintForRow(0), 0) *
                            std::min(list_->topLevelItemCount(), mostInputRowsOnShow));
  const PictureOptions& picture = inputs.options.picture;
  mean_->setText(picture.normalization ? realsText(picture.normalization->mean) : "");
  deviation_->setText(picture.normalization ? realsText(picture.normalization->deviation) : "");
  bgr_->setChecked(picture.bgr);
  refreshPreview();
}

void InputsPanel::refreshPreview() {
  const std::optional<TensorRef> input = currentInput();
  if (!input) {
    preview_->clear();
    notes_->setText("The model has no inputs.");
    pictureOptions_->hide();
    return;
  }
  const RunInputs::Source source = session()->inputs().sourceOf(*input);
  pictureOptions_->setVisible(isPicture(source.content));
  const auto work = [inputs = session()->inputs(), tensor = *input, size = previewSize * devicePixelRatioF(),
                     line = toneColor(Tone::Accent, palette())](const ModelPtr& model, const Progress&) {
    const ConvertedValue converted = inputs.valueOf(*model, tensor);
    const QString notes = toQt(converted.value.arrayType().text()) +
                          (converted.value.size() == 1 ? " = " + firstElementsText(converted.value, 1) : "") +
                          toQt(fmt::format("\n{}", fmt::join(converted.notes, "; ")));
    return std::pair(drawInputPreview(RealValues(*model, tensor, converted.value), size, line), notes.trimmed());
  };
  const auto show = [this, fromFile = source.kind == SourceKind::File](std::pair<QImage, QString> preview) {
    preview.first.setDevicePixelRatio(devicePixelRatioF());
    preview_->setPixmap(QPixmap::fromImage(preview.first));
    notes_->setText(fromFile ? preview.second : preview.second + "\nDrop a picture, sound, array or CSV file here.");
  };
  previewJob_ = workbench().jobs().run({}, *document(), work, show, [show](const QString& cause) {
    show({{}, cause});
  });
}

}  // namespace flatlens

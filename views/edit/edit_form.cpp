#include "views/edit/edit_form.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QStringListModel>

#include "core/model/references.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr size_t mostPreviewLines = 200;

QString tensorItem(const Model& model, TensorRef ref) {
  const Tensor& tensor = model[ref];
  return toQt(referenceText(ref)) + "  " + displayText(tensor.name) + "  " + toQt(tensor.arrayType().text());
}

Tone toneOfIcon(const QString& icon) {
  if (icon == "error") return Tone::Bad;
  if (icon == "warning") return Tone::Warning;
  return icon == "check" ? Tone::Good : Tone::Muted;
}

/// On another thread, since folding constants can take long. Nothing when the user cancels.
std::optional<std::vector<EditResult>> waitForEdits(QWidget* parent, const ModelPtr& model,
                                                    const std::vector<Edit>& edits) {
  std::vector<EditResult> results;
  const bool finished = Jobs::wait(parent, "Editing the model", [&, model](const Progress& progress) {
    results = performEdits(*model, edits);
    progress.throwIfCancelled();
  });
  return finished ? std::optional(std::move(results)) : std::nullopt;
}

}  // namespace

EditForm::EditForm(Workbench& workbench, Document& document, const QString& title, const QString& button)
    : QDialog(&workbench),
      workbench_(workbench),
      document_(document),
      fields_(new QFormLayout),
      outcome_(new QListWidget),
      buttons_(new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel)) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  setMinimumWidth(fontMetrics().averageCharWidth() * 90);
  outcome_->setObjectName("outcome");
  outcome_->setWordWrap(true);
  outcome_->setIconSize(QSize(1, 1) * fontMetrics().height());
  outcome_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  outcome_->setSelectionMode(QAbstractItemView::NoSelection);
  outcome_->setFocusPolicy(Qt::NoFocus);
  buttons_->button(QDialogButtonBox::Ok)->setText(button);
  auto* column = new QVBoxLayout(this);
  column->addLayout(fields_);
  column->addWidget(outcome_, 1);
  pause_.setSingleShot(true);
  pause_.setInterval(120);
  connect(&pause_, &QTimer::timeout, this, &EditForm::preview);
  connect(buttons_, &QDialogButtonBox::accepted, this, &EditForm::accept);
  connect(buttons_, &QDialogButtonBox::rejected, this, &EditForm::reject);
  connect(&document, &QObject::destroyed, this, [this] { delete this; });
}

template <typename Field>
Field* EditForm::addField(const QString& label, Field* field) {
  field->setObjectName(label);
  fields_->addRow(plainLabel(label), field);
  return field;
}

QLineEdit* EditForm::addLine(const QString& label, const QString& text, const QString& placeholder) {
  auto* line = new QLineEdit;
  line->setMaxLength(std::numeric_limits<int>::max());
  line->setText(text);
  line->setCursorPosition(0);
  line->setPlaceholderText(placeholder);
  connect(line, &QLineEdit::textChanged, this, &EditForm::noteChange);
  return addField(label, line);
}

QComboBox* EditForm::addChoice(const QString& label, const QStringList& choices, const QString& current) {
  auto* box = new QComboBox;
  box->addItems(choices);
  if (!choices.contains(current)) box->addItem(current);
  box->setCurrentText(current);
  connect(box, &QComboBox::currentTextChanged, this, &EditForm::noteChange);
  return addField(label, box);
}

QCheckBox* EditForm::addCheck(const QString& label, bool checked) {
  auto* box = new QCheckBox(withoutMnemonics(label));
  box->setObjectName(label);
  box->setChecked(checked);
  connect(box, &QCheckBox::toggled, this, &EditForm::noteChange);
  fields_->addRow(QString(), box);
  return box;
}

QLineEdit* EditForm::addFile(const QString& label, const QString& filter) {
  QLineEdit* line = addLine(label, {});
  connect(line->addAction(themedIcon("open"), QLineEdit::TrailingPosition), &QAction::triggered, this,
          [this, line, filter] {
            const QString path = QFileDialog::getOpenFileName(this, windowTitle(), lastModelFolder(), filter);
            if (!path.isEmpty()) line->setText(path);
          });
  return line;
}

QComboBox* EditForm::makeTensorBox(TensorRef current) {
  const Model& model = *document_.model();
  if (!tensors_) {
    QStringList items{QString()};
    for (const TensorId id : model.subgraphs[current.subgraph].tensors.ids())
      items.append(tensorItem(model, {current.subgraph, id}));
    tensors_ = new QStringListModel(items, this);
  }
  auto* box = new QComboBox;
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setModel(tensors_);
  box->completer()->setFilterMode(Qt::MatchContains);
  box->completer()->setCompletionMode(QCompleter::PopupCompletion);
  box->lineEdit()->setPlaceholderText("None; type to search");
  if (model.find(current)) box->setCurrentIndex(box->findText(tensorItem(model, current)));
  box->lineEdit()->setCursorPosition(0);
  connect(box, &QComboBox::currentTextChanged, this, &EditForm::noteChange);
  return box;
}

QComboBox* EditForm::addTensor(const QString& label, TensorRef current) {
  return addField(label, makeTensorBox(current));
}

std::function<std::vector<std::string>()> EditForm::addTensors(const QString& label, SubgraphId subgraph,
                                                               const std::vector<TensorId>& current) {
  auto* holder = new QWidget;
  QLayout* column = layColumn(holder, {});
  fields_->addRow(plainLabel(label), holder);
  const auto append = [this, label, subgraph, column](auto self, TensorId tensor) -> void {
    QComboBox* box = makeTensorBox({subgraph, tensor});
    box->setObjectName(label);
    column->addWidget(box);
    connect(box, &QComboBox::currentTextChanged, this, [self, box, column] {
      if (column->indexOf(box) == column->count() - 1) self(self, TensorId());
    });
  };
  for (const TensorId tensor : current) append(append, tensor);
  append(append, TensorId());
  return [holder] {
    std::vector<std::string> chosen;
    for (const QComboBox* box : holder->findChildren<QComboBox*>())
      if (!box->currentText().isEmpty()) chosen.push_back(chosenTensor(*box));
    return chosen;
  };
}

void EditForm::addHint(const QString& text) {
  QLabel* hint = plainLabel(text);
  hint->setWordWrap(true);
  fields_->addRow(hint);
}

void EditForm::addLineForEdit(const QString& label, std::string_view text, const Edit& start) {
  QLineEdit* line = addLine(label, toQt(text));
  composers_.emplace_back([line, start, former = line->text()] {
    Edit edit = start;
    edit.words.push_back(typedText(*line));
    return line->text() != former ? std::vector{edit} : std::vector<Edit>();
  });
}

void EditForm::addCheckForEdit(const QString& label, bool checked, const Edit& edit) {
  composers_.emplace_back(
      [box = addCheck(label, checked), edit] { return box->isChecked() ? std::vector{edit} : std::vector<Edit>(); });
}

std::vector<Edit> EditForm::compose() const {
  std::vector<Edit> edits;
  for (const Composer& composer : composers_) std::ranges::move(composer(), std::back_inserter(edits));
  return edits;
}

void EditForm::start(const Composer& compose, std::function<void(const ModelPtr&)> deliver) {
  if (compose) composers_.push_back(compose);
  deliver_ = std::move(deliver);
  // Added last, the buttons come after the fields in the order of the Tab key.
  layout()->addWidget(buttons_);
  buttons_->button(QDialogButtonBox::Cancel)->setAutoDefault(false);
  buttons_->button(QDialogButtonBox::Ok)->setDefault(true);
  preview();
  open();
}

void EditForm::noteChange() {
  job_ = {};
  // Enter need not wait for the preview, since `accept` tries the edits itself.
  buttons_->button(QDialogButtonBox::Ok)->setEnabled(true);
  pause_.start();
}

void EditForm::preview() {
  std::vector<Edit> edits;
  if (const QString refusal = failureOf([&] { edits = compose(); }); !refusal.isNull())
    return showLines({{"error", refusal}}, false);
  if (edits.empty()) return showLines({{"info", "Nothing is changed yet."}}, false);
  const auto tryEdits = [edits, model = document_.model()](const Progress& progress) {
    const std::vector<EditResult> results = performEdits(*model, edits);
    progress.throwIfCancelled();
    const std::vector<Problem> problems = problemsCaused(*model, *results.back().model);
    std::vector<Line> lines;
    lines.reserve(problems.size());
    for (const Problem& problem : problems)
      lines.push_back({toQt(severityName(problem.severity)), displayText(problem.message)});
    if (problems.empty()) lines.push_back({"check", "This causes no new problem."});
    for (const EditResult& result : results)
      for (const EditNote& note : result.notes) lines.push_back({"info", displayText(note.text)});
    return lines;
  };
  job_ = workbench_.jobs().run(
      {}, tryEdits, [this](const std::vector<Line>& lines) { showLines(lines, true); },
      [this](const QString& cause) {
        showLines({{"error", cause}}, false);
      });
}

void EditForm::showLines(const std::vector<Line>& lines, bool acceptable) {
  outcome_->clear();
  for (const Line& line : std::span(lines).first(std::min(lines.size(), mostPreviewLines)))
    outcome_->addItem(new QListWidgetItem(themedIcon(line.icon, toneOfIcon(line.icon)), line.text));
  if (lines.size() > mostPreviewLines) outcome_->addItem(QString("and %1 more").arg(lines.size() - mostPreviewLines));
  buttons_->button(QDialogButtonBox::Ok)->setEnabled(acceptable);
}

void EditForm::accept() {
  std::optional<std::vector<EditResult>> results;
  const QString refusal = failureOf([&] { results = waitForEdits(this, document_.model(), compose()); });
  if (!refusal.isNull()) return showLines({{"error", refusal}}, false);
  if (!results) return;
  QDialog::accept();
  if (deliver_ && !results->empty()) return deliver_(results->back().model);
  document_.append(std::move(*results));
}

std::string chosenTensor(const QComboBox& box) {
  const QString text = box.currentText();
  if (text.isEmpty()) return "none";
  return (text.startsWith("t:") ? text.section(' ', 0, 0) : text).toStdString();
}

std::string typedText(const QLineEdit& line) { return line.text().toStdString(); }

bool applyAll(Document& document, const std::vector<Edit>& edits) {
  std::optional<std::vector<EditResult>> results;
  const QString refusal =
      failureOf([&] { results = waitForEdits(QApplication::activeWindow(), document.model(), edits); });
  if (!refusal.isNull()) emit document.editRefused(refusal);
  if (!results) return false;
  document.append(std::move(*results));
  return true;
}

}  // namespace flatlens

#include "views/convert/conversion_dialog.h"

#include <QAction>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QHBoxLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QVBoxLayout>

#include "views/convert/end_list.h"
#include "views/document/plain_text.h"
#include "views/theme/widgets.h"

namespace flatlens {

namespace {

/// Opens the result as a new, unsaved model. False when it is cancelled.
bool openConverted(Workbench& workbench, QWidget* parent, const ModelPtr& model, const ConversionEnds& ends,
                   const QString& title) {
  const Format* format = formatByName(title.toStdString());
  ModelFile converted;
  const auto convert = [&](const Progress& progress) {
    // A document holds the bytes of its file.
    converted = parseModelFile(selfContainedBytes(*convertModel(model, ends, format, progress)));
  };
  if (!Jobs::wait(parent, "Converting", convert)) return false;
  auto document = std::make_unique<Document>(std::move(converted), QString(), title);
  document->markUnsaved();
  workbench.addDocument(std::move(document));
  return true;
}

QString stemOf(const Document& document) { return QFileInfo(document.title().section('#', -1)).completeBaseName(); }

}  // namespace

void installConversion(Workbench& workbench) {
  QAction* convert = workbench.addDocumentCommand(MenuId::File, {"Con&vert…"}, [&workbench](const Document& document) {
    if (const Format* other = siblingOf(document.model()->format))
      openConverted(workbench, &workbench, document.model(), {}, stemOf(document) + toQt(other->extensions.front()));
    else
      ConversionDialog(workbench, document).exec();
  });
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, convert, [convert](const Document* document) {
    const Format* other = document ? siblingOf(document->model()->format) : nullptr;
    convert->setText(other ? "Con&vert to " + toQt(other->title) : "Con&vert…");
  });
}

ConversionDialog::ConversionDialog(Workbench& workbench, const Document& document)
    : QDialog(&workbench),
      workbench_(workbench),
      graph_(document.model()),
      stem_(stemOf(document)),
      inputs_(new EndList(graph_->subgraphs[graph_->mainSubgraph()], EndList::Side::Inputs, this)),
      outputs_(new EndList(graph_->subgraphs[graph_->mainSubgraph()], EndList::Side::Outputs, this)),
      format_(new QComboBox),
      failure_(new QPlainTextEdit) {
  setWindowTitle("Convert " + document.title());
  for (const Format* format : allFormats())
    if (format->write) format_->addItem(toQt(format->title), toQt(format->extensions.front()));
  failure_->setReadOnly(true);
  failure_->hide();
  QLabel* introduction = plainLabel(
      "The nodes between the ticked inputs and outputs become a new model, which you can run, debug, edit and save.");
  introduction->setWordWrap(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel, this);
  buttons->addButton("Convert", QDialogButtonBox::AcceptRole)->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &ConversionDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

  auto* lastRow = layRow(nullptr, {plainLabel("Format:"), format_, {buttons, 1}});
  auto* layout = new QVBoxLayout(this);
  layout->setSpacing(12);
  layout->addWidget(introduction);
  layout->addWidget(inputs_, 1);
  layout->addWidget(outputs_, 1);
  layout->addWidget(failure_, 1);
  layout->addLayout(lastRow);
  resize(640, 560);
}

ConversionEnds ConversionDialog::chosenEnds() const {
  ConversionEnds ends{inputs_->names(), outputs_->names(), inputs_->shapes()};
  require(!ends.from.empty() || graph_->subgraphs[graph_->mainSubgraph()].inputs.empty(), "Tick or add an input.");
  require(!ends.to.empty(), "Tick or add an output.");
  return ends;
}

void ConversionDialog::accept() {
  const QString title = stem_ + format_->currentData().toString();
  bool finished = false;
  const QString failure = failureOf([&] { finished = openConverted(workbench_, this, graph_, chosenEnds(), title); });
  failure_->setPlainText(failure);
  failure_->setVisible(!failure.isNull());
  if (finished) QDialog::accept();
}

}  // namespace flatlens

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

#include "core/formats/containers/model_source.h"
#include "views/convert/end_list.h"
#include "views/document/plain_text.h"

namespace flatlens {

namespace {

/// Opens the result as a new, unsaved model. False when it is cancelled.
bool openConverted(Workbench& workbench, QWidget* parent, const ModelPtr& model, const ConversionEnds& ends,
                   const QString& title) {
  const Format format = *outputFormatOf(title.toStdString()).dialect;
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
    const Format format = document.model()->format;
    if (format == Format::GraphDef)
      ConversionDialog(workbench, document).exec();
    else
      openConverted(workbench, &workbench, document.model(), {},
                    stemOf(document) + (format == Format::Circle ? ".tflite" : ".circle"));
  });
  QObject::connect(&workbench, &Workbench::currentDocumentChanged, convert, [convert](const Document* document) {
    const Format format = document ? document->model()->format : Format::GraphDef;
    convert->setText(format == Format::GraphDef ? "Con&vert…"
                     : format == Format::Circle ? "Con&vert to TFLite"
                                                : "Con&vert to Circle");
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
  for (const OutputFormat& format : outputFormats())
    if (format.dialect) format_->addItem(toQt(format.name), toQt(format.extension));
  failure_->setReadOnly(true);
  failure_->hide();
  QLabel* introduction = plainLabel(
      "The nodes between the ticked inputs and outputs become a new model, which you can run, debug, edit and save.");
  introduction->setWordWrap(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel, this);
  buttons->addButton("Convert", QDialogButtonBox::AcceptRole)->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &ConversionDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

  auto* lastRow = new QHBoxLayout;
  lastRow->addWidget(plainLabel("Format:"));
  lastRow->addWidget(format_);
  lastRow->addWidget(buttons, 1);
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

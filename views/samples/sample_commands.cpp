#include "views/samples/sample_commands.h"

#include <QFileDialog>
#include <QFileInfo>
#include <QPointer>
#include <QTimer>

#include "views/debug/debug_session.h"
#include "views/document/plain_text.h"
#include "views/document/remembered.h"
#include "views/inputs/input_questions.h"
#include "views/samples/sample_pages.h"

namespace flatlens {
namespace {

void evaluateSamples(Workbench& workbench, Document& document, const QString& path) {
  if (path.isEmpty()) return;
  chooseSamples(workbench, document, path);
  workbench.addPage(makeEvaluationPage(workbench, document, path));
}

RunInputs withSample(RunInputs inputs, const Model& model, const SampleSet& samples, int64_t index) {
  const EntryPoint entry = inputs.entryPoint(model);
  const InputRequest request = samples.request(index);
  const std::vector<ArrayPtr> values = gatherInputs(model, entry, request).values;
  for (size_t i = 0; i < values.size(); ++i)
    inputs.sources[entry.inputs[i].tensor] = {RunInputs::Source::Kind::File, 0, samples.name(index),
                                              writeNpy(*values[i])};
  if (request.files.size() == 1 && values.size() == 1 && !request.options.frontEnd) {
    inputs.options = request.options;
    inputs.assign(model, request.files[0], entry.inputs[0].tensor);
  }
  return inputs;
}

/// Quietly: samples that are gone, or that raise a question, leave the inputs as they are.
void feedFirstSample(Workbench& workbench, Document& document) {
  const std::string path = rememberedChoice(document, Choice::Samples).toStdString();
  DebugSession* session = DebugSession::of(&document);
  if (path.empty() || !session->inputs().sources.empty()) return;
  RunInputs given = session->inputs();
  given.options.canAsk = false;
  applyRememberedRange(document.file().bytes, given.options);
  const auto load = [path, given](const ModelPtr& model, const Progress&) {
    const SampleSet samples(*model, given.entryPoint(*model),
                            {{.files = {path}, .options = given.options}, Splitting::Batches});
    RunInputs inputs = withSample(given, *model, samples, 0);
    inputs.options.canAsk = true;
    return inputs;
  };
  const auto feed = [session](const RunInputs& inputs) {
    if (session->inputs().sources.empty() && !session->run() && !session->isBusy()) session->setInputs(inputs);
  };
  workbench.jobs().run({}, document, load, feed, [](const QString&) {}).detach();
}

}  // namespace

void chooseSamples(Workbench& workbench, Document& document, const QString& path) {
  if (path.isEmpty()) return;
  rememberChoice(document, Choice::Samples, QFileInfo(path).absoluteFilePath());
  feedFirstSample(workbench, document);
}

QString samplesOf(Workbench& workbench, Document& document) {
  const QString path = rememberedChoice(document, Choice::Samples);
  return QFileInfo::exists(path) ? path
                                 : QFileDialog::getExistingDirectory(&workbench, "Choose the Folder of Samples",
                                                                     QFileInfo(document.path()).path());
}

bool holdsSamples(const Document& document, const QString& path) {
  bool holds = QFileInfo(path).isDir();
  failureOf([&] {
    const Model& model = *document.model();
    const EntryPoint entry = DebugSession::of(&document)->inputs().entryPoint(model);
    holds = holds || (SampleSet(model, entry, {{.files = {path.toStdString()}}, Splitting::Batches}).size() > 1 &&
                      !keepsState(model));
  });
  return holds;
}

void withSampleOptions(Workbench& workbench, Document& document,
                       const std::function<void(const ValueFileOptions&, const AskAgain&)>& start) {
  start(DebugSession::of(&document)->inputs().options,
        [&workbench, open = QPointer(&document), start](const Question& question) {
          if (!open) return;
          attempt(&workbench, "The samples cannot be read.", [&] {
            RunInputs inputs = DebugSession::of(open)->inputs();
            if (!settleQuestion(&workbench, question, open->file().bytes, inputs.options)) return;
            if (question.topic == Question::Topic::PixelRange)
              rememberPixelRange(open->file().bytes, inputs.options.picture.normalization);
            DebugSession::of(open)->setInputs(inputs);
            withSampleOptions(workbench, *open, start);
          });
        });
}

void debugSamples(Workbench& workbench, Document& document, const SampleSet& samples, int64_t first, int64_t last) {
  DebugSession& session = *DebugSession::of(&document);
  const Model& model = *document.model();
  const EntryPoint entry = session.inputs().entryPoint(model);
  session.setInputs(withSample(session.inputs(), model, samples, first));
  session.stop();
  workbench.showDocument(document);
  session.move([=](Debugger& debugger, const Progress& progress) {
    for (int64_t sample = first + 1; sample <= last; ++sample)
      debugger.timeline().addInvocation(
          {entry.subgraph, gatherInputs(debugger.model(), entry, samples.request(sample)).values});
    debugger.resume(progress);
  });
}

void installSampleCommands(Workbench& workbench) {
  // Queued, so that the document has its session.
  QObject::connect(&workbench, &Workbench::documentOpened, &workbench, [&workbench](Document* document) {
    QTimer::singleShot(0, document, [&workbench, document] { feedFirstSample(workbench, *document); });
  });
  workbench.addDocumentCommand(
      MenuId::Tools, {"Evaluate on the Samples", QKeySequence("Ctrl+Shift+E"), "check", "Evaluate"},
      [&workbench](Document& document) { evaluateSamples(workbench, document, samplesOf(workbench, document)); });
  workbench.addDocumentCommand(MenuId::Tools, {"&Evaluate on a Folder…"}, [&workbench](Document& document) {
    evaluateSamples(workbench, document, QFileDialog::getExistingDirectory(&workbench, "Choose the Folder of Samples"));
  });
  workbench.addDocumentCommand(MenuId::Tools, {"Evaluate on an A&rray or a Table…"}, [&workbench](Document& document) {
    evaluateSamples(workbench, document, QFileDialog::getOpenFileName(&workbench, "Choose the Samples"));
  });
  workbench.addDocumentCommand(MenuId::Tools, {"&Stream a Recording…"}, [&workbench](Document& document) {
    const QString path = QFileDialog::getOpenFileName(&workbench, "Choose a Sound, or an Array of Frames");
    if (!path.isEmpty()) workbench.addPage(makeStreamPage(workbench, document, path));
  });
  workbench.hooks().fileDrops.emplace_back([&workbench](const QStringList& paths) {
    Document* document = workbench.currentDocument();
    if (!document || paths.size() != 1) return false;
    const bool streams = paths[0].endsWith(".wav", Qt::CaseInsensitive) && keepsState(*document->model());
    if (!streams && !holdsSamples(*document, paths[0])) return false;
    if (streams)
      workbench.addPage(makeStreamPage(workbench, *document, paths[0]));
    else
      evaluateSamples(workbench, *document, paths[0]);
    return true;
  });
}

}  // namespace flatlens

#include "views/samples/sample_commands.h"

#include "views/debug/debug_session.h"
#include "views/document/plain_text.h"
#include "views/inputs/input_questions.h"
#include "views/samples/sample_pages.h"

namespace flatlens {
namespace {

void evaluateSamples(Workbench& workbench, Document& document, const QString& path) {
  if (!path.isEmpty()) workbench.addPage(makeEvaluationPage(workbench, document, path));
}

}  // namespace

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
  RunInputs inputs = session.inputs();
  const EntryPoint entry = inputs.entryPoint(model);
  const InputRequest request = samples.request(first);
  const std::vector<ArrayPtr> values = gatherInputs(model, entry, request).values;
  for (size_t i = 0; i < values.size(); ++i)
    inputs.sources[entry.inputs[i].tensor] = {RunInputs::Source::Kind::File, 0, samples.name(first),
                                              writeNpy(*values[i])};
  if (request.files.size() == 1 && values.size() == 1 && !request.options.frontEnd) {
    inputs.options = request.options;
    inputs.assign(model, request.files[0], entry.inputs[0].tensor);
  }
  session.setInputs(inputs);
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
    workbench.addPage((streams ? makeStreamPage : makeEvaluationPage)(workbench, *document, paths[0]));
    return true;
  });
}

}  // namespace flatlens

#include "views/debug/debug_session.h"

#include <QSettings>

#include "core/formats/flatbuffer/weight_storage.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/debug/inspection.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

// The subgraphs of a model that RUN_MODEL runs have no tabs, so the window takes that operator as one step.

bool isInCalledModel(const Model& shown, const Pause& pause) {
  return !pause.stack.empty() && !shown.find(pause.stack.back().op);
}

void leaveCalledModels(const Model& shown, Debugger& debugger, bool forwards, const Progress& progress) {
  while (debugger.pause().reason == Pause::Reason::Step && isInCalledModel(shown, debugger.pause()))
    forwards ? debugger.stepOut(progress) : debugger.stepBack(progress);
}

/// A failure or a breakpoint inside shows at the RUN_MODEL.
Pause pauseOnShow(const Model& shown, Pause pause) {
  if (!isInCalledModel(shown, pause)) return pause;
  while (isInCalledModel(shown, pause)) pause.stack.pop_back();
  pause.detail = "Inside the model that it runs. " + pause.detail;
  pause.hasRun = false;
  pause.tensor = {};
  return pause;
}

std::shared_ptr<RunSnapshot> takeSnapshot(const ModelPtr& model, const Debugger& debugger) {
  const Timeline& timeline = debugger.timeline();
  return std::make_shared<RunSnapshot>(
      RunSnapshot{model, pauseOnShow(*model, debugger.pause()), timeline.machine().state(),
                  timeline.invocations()[timeline.invocation()].entry, debugger.time(), timeline.furthest(),
                  timeline.invocation(), timeline.invocations().size(), timeline.revision()});
}

}  // namespace

ArrayPtr RunSnapshot::value(TensorRef tensor) const {
  const auto again = recomputed.find(tensor);
  return again != recomputed.end() ? again->second : computedValue(state, tensor);
}

ModelPtr modelToRun(const ModelPtr& model, const QString& path) {
  requireWeights(*model);
  return withCalledModels(model, path.toStdString());
}

DebugOptions storedDebugOptions(const Target& target) {
  const QSettings settings;
  DebugOptions options;
  options.run.target = &target;
  options.run.loopRoundLimit = std::numeric_limits<uint64_t>::max();  // the user can pause instead
  options.historyBytes = settings.value("debug/historyMegabytes", qulonglong{options.historyBytes >> 20}).toULongLong()
                         << 20;
  if (settings.value("debug/referenceKernels").toBool()) options.run.kernels = KernelSet::Reference;
  return options;
}

void storeDebugOptions(const DebugOptions& options) {
  QSettings settings;
  settings.setValue("debug/historyMegabytes", qulonglong{options.historyBytes >> 20});
  settings.setValue("debug/referenceKernels", options.run.kernels == KernelSet::Reference);
}

DebugSession::DebugSession(Workbench& workbench, Document& document)
    : QObject(&document), workbench_(workbench), document_(document) {
  connect(&workbench, &Workbench::targetChanged, this, &DebugSession::stop);
  connect(&document, &Document::modelChanged, this, [this] {
    pause();
    emit inputsChanged();
    emit changed();
  });
}

DebugSession* DebugSession::of(const Document* document) {
  return document ? document->findChild<DebugSession*>({}, Qt::FindDirectChildrenOnly) : nullptr;
}

void DebugSession::move(Task task, std::function<void()> done) { enqueue({std::move(task), std::move(done), true}); }

void DebugSession::ask(Task task, std::function<void()> done) { enqueue({std::move(task), std::move(done)}); }

void DebugSession::seek(uint64_t time) {
  std::erase_if(waiting_, [](const Request& request) { return request.replaceable; });
  enqueue({[time](Debugger& debugger, const Progress& progress) { debugger.seek(time, progress); }, {}, true, true});
}

void DebugSession::enqueue(Request request) {
  waiting_.push_back(std::move(request));
  if (!isBusy()) startNext();
}

void DebugSession::startNext() {
  if (waiting_.empty()) return;
  const Request request = std::move(waiting_.front());
  waiting_.pop_front();
  if (!run()) {
    engine_ = std::make_shared<Engine>();
    snapshot_ = nullptr;  // an undo would make it current again, beside an engine that runs another model
  }
  engine_->result = nullptr;
  engine_->failure.clear();
  engine_->completed = false;
  pauseRequest_ = {};
  const auto work = [engine = engine_, model = document_.model(), path = document_.path(), inputs = inputs_,
                     breakpoints = breakpoints_, options = storedDebugOptions(workbench_.target()), task = request.task,
                     pause = pauseRequest_](const Progress& job) {
    std::stop_source stop = pause;
    const std::stop_callback onCancel(job.stop, [&] { stop.request_stop(); });
    engine->failure = failureOf([&] {
      if (!engine->debugger) engine->debugger.emplace(modelToRun(model, path), options, inputs.invocation(*model));
      engine->debugger->setBreakpoints(breakpoints);
      const uint64_t before = engine->debugger->time();
      task(*engine->debugger, {stop.get_token()});
      if (const uint64_t after = engine->debugger->time(); after != before)
        leaveCalledModels(*model, *engine->debugger, after > before, {stop.get_token()});
      engine->completed = true;
    });
    if (stop.stop_requested()) engine->failure.clear();
    if (engine->debugger) engine->result = takeSnapshot(model, *engine->debugger);
    return true;
  };
  const auto then = [this, request](const auto&) { finish(request); };
  job_ = workbench_.jobs().run("Running " + document_.title(), work, then, then);
  emit changed();
}

void DebugSession::finish(const Request& request) {
  const std::shared_ptr<Engine> engine = engine_;
  if (engine->result) {
    if (snapshot_ && !request.moves && snapshot_->model == engine->result->model)
      engine->result->recomputed = snapshot_->recomputed;
    snapshot_ = engine->result;
  }
  const QString failure = engine->failure;
  if (!engine->completed) waiting_.clear();
  if (run() && request.moves && engine->completed) emit moved();
  if (run() && engine->completed && request.done) request.done();
  emit changed();
  if (!isBusy()) startNext();
  if (!failure.isEmpty()) showError(&workbench_, "The debugger cannot do that.", failure);
}

void DebugSession::pause() {
  waiting_.clear();
  pauseRequest_.request_stop();
}

void DebugSession::stop() {
  pause();
  job_ = {};
  engine_ = nullptr;
  snapshot_ = nullptr;
  emit changed();
}

void DebugSession::recompute(TensorRef tensor) {
  if (!run() || isBusy() || run()->value(tensor) || run()->model->isConstant((*run()->model)[tensor])) return;
  const auto value = std::make_shared<ArrayPtr>();
  // Most often it has simply not been computed yet, which is nothing to report.
  ask([=](Debugger& debugger,
          const Progress& progress) { failureOf([&] { *value = valueNow(debugger.timeline(), tensor, progress); }); },
      [=, this] {
        if (*value) snapshot_->recomputed = {{tensor, *value}};
      });
}

void DebugSession::setInputs(RunInputs inputs) {
  inputs_ = std::move(inputs);
  emit inputsChanged();
}

void DebugSession::setBreakpoints(Breakpoints breakpoints) {
  breakpoints_ = std::move(breakpoints);
  emit changed();
}

void DebugSession::addBreakpoint(const Breakpoint& breakpoint) {
  const auto same =
      std::ranges::find_if(breakpoints_, [&](const auto& entry) { return entry.second.text() == breakpoint.text(); });
  breakpoints_[same != breakpoints_.end() ? same->first : ++lastBreakpoint_] = breakpoint;
  emit changed();
}

void DebugSession::toggleWatch(TensorRef tensor) {
  if (std::erase(watches_, tensor) == 0) watches_.push_back(tensor);
  emit changed();
}

}  // namespace flatlens

#pragma once

#include <deque>

#include "core/samples/tensor_dump.h"
#include "core/tools/debug/debugger.h"
#include "views/debug/run_inputs.h"
#include "views/document/workbench.h"

namespace flatlens {

/// A paused run as the UI thread sees it.
struct RunSnapshot {
  ModelPtr model;
  Pause pause;
  MachineState state;
  SubgraphId entry;
  uint64_t time = 0;
  uint64_t furthest = 0;
  size_t invocation = 0;
  size_t invocationCount = 0;
  uint64_t revision = 0;    ///< changes whenever what the run computes does
  TensorValues recomputed;  ///< values that the history had no room for

  ArrayPtr value(TensorRef tensor) const;
};

/// One document's run. The debugger lives on other threads, which take the queued tasks one at a time.
class DebugSession : public QObject {
  Q_OBJECT

 public:
  using Task = std::function<void(Debugger&, const Progress&)>;

  /// The session is the document's child.
  DebugSession(Workbench& workbench, Document& document);
  /// Null for a null document.
  static DebugSession* of(const Document* document);

  Document& document() const { return document_; }
  /// Null without a run, and while the run is stale.
  const RunSnapshot* run() const { return snapshot_ && !isStale() ? snapshot_.get() : nullptr; }
  /// The model was edited since the run began.
  bool isStale() const { return snapshot_ && snapshot_->model != document_.model(); }
  bool isBusy() const { return job_.isRunning(); }

  /// Queues a move, and a start before it when there is no run or a stale one. `done` is called on the UI thread.
  void move(Task task, std::function<void()> done = {});
  /// The same for a task that leaves the position alone, so that the graph does not follow it.
  void ask(Task task, std::function<void()> done);
  /// Goes to a step; of several that wait, only the last is taken.
  void seek(uint64_t time);
  /// Stops the task at hand and drops those that wait.
  void pause();
  /// Ends the run; the next move begins a new one.
  void stop();
  /// Makes a value readable that the history did not keep.
  void recompute(TensorRef tensor);

  const RunInputs& inputs() const { return inputs_; }
  void setInputs(RunInputs inputs);
  const Breakpoints& breakpoints() const { return breakpoints_; }
  void setBreakpoints(Breakpoints breakpoints);
  /// One with the same text is enabled instead of being added again.
  void addBreakpoint(const Breakpoint& breakpoint);
  const std::vector<TensorRef>& watches() const { return watches_; }
  void toggleWatch(TensorRef tensor);

 signals:
  /// Anything that the accessors give may have changed.
  void changed();
  /// A move has ended, before `changed`.
  void moved();
  void inputsChanged();

 private:
  struct Request {
    Task task;
    std::function<void()> done;
    bool moves = false;
    bool replaceable = false;
  };
  /// Shared with the job, which may outlive the session.
  struct Engine {
    std::optional<Debugger> debugger;
    std::shared_ptr<RunSnapshot> result;
    QString failure;
    bool completed = false;
  };

  void enqueue(Request request);
  void startNext();
  void finish(const Request& request);

  Workbench& workbench_;
  Document& document_;
  RunInputs inputs_;
  Breakpoints breakpoints_;
  int lastBreakpoint_ = 0;
  std::vector<TensorRef> watches_;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<RunSnapshot> snapshot_;
  std::deque<Request> waiting_;
  std::stop_source pauseRequest_;
  Job job_;
};

/// With the models that it runs from other files. Fails when those or its weights are missing.
ModelPtr modelToRun(const ModelPtr& model, const QString& path);

/// From the settings.
DebugOptions storedDebugOptions(const Target& target = referenceTarget);
void storeDebugOptions(const DebugOptions& options);

}  // namespace flatlens

#pragma once

#include "core/tools/debug/breakpoint_watch.h"

namespace flatlens {

/// Where a run rests, and why.
struct Pause {
  enum class Reason : uint8_t { Step, Breakpoint, Difference, Interrupted, Failure, Finished };

  Reason reason = Reason::Step;
  /// Outermost first; empty when an invocation has finished.
  std::vector<FramePosition> stack;
  /// The pause is about what the innermost operator did: it has run, and its outputs can be read. A step then only
  /// moves on to before the next operator.
  bool hasRun = false;
  int breakpoint = 0;
  std::string detail;
  TensorRef tensor;  ///< the value that the pause is about, if any
};

/// Moves through a run. The window and `flatlens debug` both drive one of these, from one thread at a time.
/// A move that is cancelled pauses as Interrupted; one that meets an operator that cannot run, as Failure.
class Debugger {
 public:
  /// Paused before the first operator.
  Debugger(const ModelPtr& model, const DebugOptions& options, Invocation first);

  const Model& model() const { return timeline_.model(); }
  const Pause& pause() const { return pause_; }
  /// The step that the pause is at.
  uint64_t time() const { return timeline_.time() - pause_.hasRun; }
  /// For looking around. Whoever moves it brings it back; see Excursion.
  Timeline& timeline() { return timeline_; }
  const Timeline& timeline() const { return timeline_; }

  const Breakpoints& breakpoints() const { return breakpoints_; }
  void setBreakpoints(Breakpoints breakpoints) { breakpoints_ = std::move(breakpoints); }

  /// Moves go past a breakpoint at the place they start from. This looks there, for a run that has just begun.
  bool pauseIfAtBreakpoint();
  /// One operator, entering subgraphs.
  void step();
  /// These stop at breakpoints too.
  void stepOver(const Progress& progress = {});
  void stepOut(const Progress& progress = {});
  void resume(const Progress& progress = {});
  void runTo(OperatorRef op, const Progress& progress = {});

  void stepBack(const Progress& progress = {});
  /// To the previous place where `resume` would have stopped, or the start.
  void resumeBackwards(const Progress& progress = {});
  void seek(uint64_t time, const Progress& progress = {});
  /// To the first step, as if nothing had been changed or invoked again. Breakpoints stay.
  void restart();
  /// Pauses at the step of that time, after it has run.
  void showResultOf(uint64_t time, Pause::Reason reason, const BreakpointHit& about, const Progress& progress = {});

  /// Adds an invocation after the others, and runs on to its start or to a breakpoint.
  void invoke(Invocation invocation, const Progress& progress = {});
  /// Replaces a value from here on. Fails for one that an operator has yet to compute and would overwrite.
  void setValue(TensorRef tensor, const ArrayPtr& value);
  /// Goes past the operator as if it had computed these.
  void supplyOutputs(std::vector<ArrayPtr> outputs);

 private:
  void move(const std::function<void()>& action);
  void runUntil(const std::function<bool()>& arrived, const Progress& progress);
  void rest(Pause::Reason reason = Pause::Reason::Step, const BreakpointHit& about = {});
  void restAfter(std::vector<FramePosition> stack, Pause::Reason reason, const BreakpointHit& about);
  size_t depth() const { return timeline_.machine().state().frames.size(); }

  Timeline timeline_;
  Breakpoints breakpoints_;
  Pause pause_;
};

}  // namespace flatlens

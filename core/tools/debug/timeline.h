#pragma once

#include <chrono>
#include <map>

#include "core/base/progress.h"
#include "core/tools/debug/checkpoints.h"

namespace flatlens {

struct Invocation {
  SubgraphId entry;
  std::vector<ArrayPtr> inputs;
  bool freshState = false;           ///< variables and tables start anew, instead of as the last invocation left them
  std::map<size_t, size_t> carried;  ///< inputs that take an output of the last invocation instead, as a cache does
};

struct DebugOptions {
  RunOptions run;
  uint64_t historyBytes = uint64_t{1} << 30;
};

/// Where one frame is.
struct FramePosition {
  OperatorRef op;
  std::optional<uint64_t> iteration;
  bool operator==(const FramePosition&) const = default;
};

/// What a run has put in place of a tensor's stored value, in the innermost or else the last call of its subgraph.
/// Null when there is nothing. It needs no machine, so any thread can ask it of a copy of the state.
ArrayPtr computedValue(const MachineState& state, TensorRef tensor);

/// A run over one or more invocations that can go to any of its steps, by restoring a checkpoint and replaying.
///
/// Time counts steps. Going from the end of one invocation to the start of the next is a step too. What the user
/// changes is recorded by its time, so a replay repeats it; a new change forgets the changes after it.
class Timeline {
 public:
  Timeline(const ModelPtr& model, const DebugOptions& options, Invocation first);

  const Model& model() const { return machine_.model(); }
  const Machine& machine() const { return machine_; }
  void setObserver(Machine::Observer observer) { machine_.setObserver(std::move(observer)); }
  const Checkpoints& checkpoints() const { return checkpoints_; }

  uint64_t time() const { return time_; }
  /// The latest time that has been reached.
  uint64_t furthest() const { return furthest_; }
  /// A number that no other run has, and that each restart or change by the user renews.
  uint64_t revision() const { return revision_; }
  const std::vector<Invocation>& invocations() const { return invocations_; }
  size_t invocation() const { return invocation_; }
  uint64_t invocationStart() const { return time_ - machine_.state().steps; }
  bool atEnd() const { return machine_.finished() && invocation_ + 1 == invocations_.size(); }
  /// Outermost first; empty between invocations.
  std::vector<FramePosition> stack() const;
  /// Whether the value came from outside the model: an input, a replacement or a supplied output.
  bool isGiven(const Array* value) const;

  /// One step. After a RunError, or any other Error, nothing has changed.
  void advance();
  /// When cancelled it rests at some time before `time`. Past `furthest` it may meet the end, or a RunError.
  void seek(uint64_t time, const Progress& progress = {});

  /// Begins again with the first invocation alone, and without what was changed.
  void restart();
  void addInvocation(Invocation invocation) { invocations_.push_back(std::move(invocation)); }
  /// From now on, operators read `value`.
  void replace(TensorRef tensor, ArrayPtr value);
  /// Takes the next step by giving the operator's outputs instead of computing them.
  void supply(std::vector<ArrayPtr> outputs);

  /// Replays from now back to the start, a stretch between checkpoints at a time, and gives the last time at which
  /// `stepAndTest` began a step and returned true. It must advance once. The timeline is left at some earlier time.
  std::optional<uint64_t> findLast(const std::function<bool()>& stepAndTest, const Progress& progress);

  Moment moment() const { return {time_, invocation_, machine_.state()}; }
  void restore(const Moment& moment);

 private:
  using Clock = std::chrono::steady_clock;

  void takeStep();
  void forgetFuture();
  void checkpointIfDue();

  Machine machine_;
  Checkpoints checkpoints_;
  std::vector<Invocation> invocations_;
  std::multimap<uint64_t, std::pair<TensorRef, ArrayPtr>> replacements_;  ///< applied on arriving at their time
  std::map<uint64_t, std::vector<ArrayPtr>> supplied_;                    ///< used on leaving their time
  uint64_t time_ = 0;
  uint64_t furthest_ = 0;
  uint64_t revision_ = 0;
  size_t invocation_ = 0;
  Clock::duration workSinceCheckpoint_{};
};

/// Brings a timeline back to where it is now, however the scope ends.
class Excursion {
 public:
  explicit Excursion(Timeline& timeline) : timeline_(timeline), home_(timeline.moment()) {}
  Excursion(const Excursion&) = delete;
  ~Excursion() {
    timeline_.setObserver(nullptr);
    if (home_) timeline_.restore(*home_);
  }

  /// Makes wherever the timeline ends up the new place.
  void stay() { home_.reset(); }

 private:
  Timeline& timeline_;
  std::optional<Moment> home_;
};

}  // namespace flatlens

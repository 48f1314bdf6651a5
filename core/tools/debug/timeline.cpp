#include "core/tools/debug/timeline.h"

#include <numeric>

#include "core/model/connections.h"

namespace flatlens {
namespace {

/// A step back replays about this much work at most, while the budget lasts.
constexpr auto checkpointSpacing = std::chrono::milliseconds(20);

uint64_t newRevision() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

/// Keeps every value when they fit in half the budget. Otherwise they are computed again when asked for.
RunOptions recordingOptions(const Model& model, const DebugOptions& options) {
  RunOptions run = options.run;
  double valueBytes = 0;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const TensorId output : subgraph.outputs) run.kept.insert({id, output});
    const Connections connections(subgraph);
    for (const TensorId tensorId : subgraph.tensors.ids()) {
      // What nothing reads would be freed within the step that makes it, where no replay could see it.
      if (connections.consumers(tensorId).empty()) run.kept.insert({id, tensorId});
      const Tensor& tensor = subgraph.tensors[tensorId];
      if (!model.isConstant(tensor))
        valueBytes += std::accumulate(tensor.shape.begin(), tensor.shape.end(),
                                      static_cast<double>(elementSize(tensor.type)), std::multiplies());
    }
  }
  run.keepAllValues = valueBytes <= static_cast<double>(options.historyBytes) / 2;
  return run;
}

}  // namespace

ArrayPtr computedValue(const MachineState& state, TensorRef tensor) {
  for (const auto* written : {&state.resources.variableTensors, &state.replacedConstants})
    if (const auto found = written->find(tensor); found != written->end()) return found->second;
  const auto frame = std::ranges::find(state.frames.rbegin(), state.frames.rend(), tensor.subgraph, &Frame::subgraph);
  const auto last = state.lastCalls.find(tensor.subgraph);
  const std::vector<ArrayPtr>* values = frame != state.frames.rend()    ? &frame->values
                                        : last != state.lastCalls.end() ? last->second.get()
                                                                        : nullptr;
  return values && static_cast<size_t>(tensor.id.value) < values->size() ? (*values)[tensor.id.value] : nullptr;
}

Timeline::Timeline(const ModelPtr& model, const DebugOptions& options, Invocation first)
    : machine_(model, recordingOptions(*model, options)), checkpoints_(options.historyBytes) {
  invocations_.push_back(std::move(first));
  restart();
}

void Timeline::restart() {
  invocations_.resize(1);
  replacements_.clear();
  supplied_.clear();
  checkpoints_.dropFrom(0);
  furthest_ = 0;
  revision_ = newRevision();
  restore({});
  machine_.start(invocations_[0].entry, invocations_[0].inputs);
  checkpoints_.add(moment());
}

std::vector<FramePosition> Timeline::stack() const {
  std::vector<FramePosition> positions;
  for (const Frame& frame : machine_.state().frames) positions.push_back({machine_.operatorAt(frame), frame.iteration});
  return positions;
}

bool Timeline::isGiven(const Array* value) const {
  const auto holds = [&](const std::vector<ArrayPtr>& values) {
    return std::ranges::find(values, value, &ArrayPtr::get) != values.end();
  };
  return holds(invocations_[invocation_].inputs) ||
         std::ranges::any_of(supplied_, [&](const auto& entry) { return holds(entry.second); }) ||
         std::ranges::any_of(replacements_, [&](const auto& entry) { return entry.second.second.get() == value; });
}

void Timeline::takeStep() {
  if (machine_.finished()) {
    const Invocation& next = invocations_[invocation_ + 1];
    if (next.freshState) machine_.restore({});
    std::vector<ArrayPtr> inputs = next.inputs;
    for (const auto& [input, output] : next.carried)
      if (output < machine_.state().outputs.size()) inputs[input] = machine_.state().outputs[output];
    machine_.start(next.entry, inputs);
    ++invocation_;
  } else if (const auto given = supplied_.find(time_); given != supplied_.end()) {
    machine_.supplyOutputs(given->second);
  } else {
    machine_.step();
  }
  ++time_;
  for (auto [change, end] = replacements_.equal_range(time_); change != end; ++change)
    machine_.setValue(change->second.first, change->second.second);
}

void Timeline::advance() {
  require(!atEnd(), "the run has finished");
  const Clock::time_point start = Clock::now();
  try {
    takeStep();
  } catch (const Error&) {
    // The step may have computed its operator before it failed to return from a call.
    const uint64_t before = time_;
    restore(checkpoints_.atOrBefore(before));
    while (time_ < before) takeStep();
    throw;
  }
  furthest_ = std::max(furthest_, time_);
  workSinceCheckpoint_ += Clock::now() - start;
  checkpointIfDue();
}

void Timeline::checkpointIfDue() {
  // At the start of an invocation a checkpoint holds no computed values, so one is taken early there.
  const bool isCheap = machine_.state().steps == 0;
  if (workSinceCheckpoint_ < (isCheap ? checkpointSpacing / 2 : checkpointSpacing)) return;
  checkpoints_.add(moment());
  workSinceCheckpoint_ = {};
}

void Timeline::restore(const Moment& moment) {
  time_ = moment.time;
  invocation_ = moment.invocation;
  machine_.restore(moment.state);
  workSinceCheckpoint_ = {};
}

void Timeline::seek(uint64_t time, const Progress& progress) {
  if (const Moment& nearest = checkpoints_.atOrBefore(time); time < time_ || nearest.time > time_) restore(nearest);
  while (time_ < time && !atEnd()) {
    progress.throwIfCancelled();
    advance();
  }
}

void Timeline::forgetFuture() {
  checkpoints_.dropFrom(time_ + 1);
  replacements_.erase(replacements_.upper_bound(time_), replacements_.end());
  supplied_.erase(supplied_.lower_bound(time_), supplied_.end());
  furthest_ = time_;
  revision_ = newRevision();
}

void Timeline::replace(TensorRef tensor, ArrayPtr value) {
  machine_.setValue(tensor, value);
  forgetFuture();
  replacements_.insert({time_, {tensor, std::move(value)}});
  checkpoints_.dropFrom(time_);
  checkpoints_.add(moment());
}

void Timeline::supply(std::vector<ArrayPtr> outputs) {
  require(!machine_.finished(), "the run has finished");
  {
    // Tried first, so that values that are refused do not cost the recorded future.
    const Excursion trial(*this);
    machine_.supplyOutputs(outputs);
  }
  forgetFuture();
  supplied_[time_] = std::move(outputs);
  advance();
}

std::optional<uint64_t> Timeline::findLast(const std::function<bool()>& stepAndTest, const Progress& progress) {
  std::optional<uint64_t> found;
  for (uint64_t end = time_; end > 0 && !found;) {
    restore(checkpoints_.atOrBefore(end - 1));
    const uint64_t begin = time_;
    for (uint64_t time = begin; time < end; ++time) {
      progress.throwIfCancelled();
      if (stepAndTest()) found = time;
    }
    end = begin;
  }
  return found;
}

}  // namespace flatlens

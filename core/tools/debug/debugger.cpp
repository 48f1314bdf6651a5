#include "core/tools/debug/debugger.h"

#include "core/model/references.h"

namespace flatlens {

using Reason = Pause::Reason;

Debugger::Debugger(const ModelPtr& model, const DebugOptions& options, Invocation first)
    : timeline_(model, options, std::move(first)) {
  rest();
}

void Debugger::rest(Reason reason, const BreakpointHit& about) {
  const bool finished = timeline_.machine().finished() && reason != Reason::Failure;
  pause_ = {
      finished ? Reason::Finished : reason, timeline_.stack(), false, about.breakpoint, about.detail, about.tensor};
}

void Debugger::restAfter(std::vector<FramePosition> stack, Reason reason, const BreakpointHit& about) {
  if (stack.empty()) return rest(reason, about);  // the step that starts an invocation has no operator
  pause_ = {reason, std::move(stack), true, about.breakpoint, about.detail, about.tensor};
}

void Debugger::move(const std::function<void()>& action) {
  try {
    action();
  } catch (const Cancelled&) {
    rest(Reason::Interrupted);
  } catch (const Error& error) {
    rest(Reason::Failure, {.detail = error.what()});
  }
}

bool Debugger::pauseIfAtBreakpoint() {
  const std::optional<BreakpointHit> hit = BreakpointWatch(timeline_, breakpoints_).hitAhead();
  if (hit) rest(Reason::Breakpoint, *hit);
  return hit.has_value();
}

void Debugger::step() {
  move([&] {
    if (!pause_.hasRun && !timeline_.atEnd()) timeline_.advance();
    rest();
  });
}

void Debugger::runUntil(const std::function<bool()>& arrived, const Progress& progress) {
  move([&] {
    BreakpointWatch watch(timeline_, breakpoints_);
    const bool watchesResults = std::ranges::any_of(breakpoints_, [](const auto& entry) {
      return entry.second.kind != Breakpoint::Kind::Operator && entry.second.kind != Breakpoint::Kind::OperatorType;
    });
    for (bool moved = pause_.hasRun; !timeline_.atEnd(); moved = true) {
      if (moved) {
        if (const std::optional<BreakpointHit> hit = watch.hitAhead()) return rest(Reason::Breakpoint, *hit);
        if (arrived()) break;
        progress.throwIfCancelled();
      }
      std::vector<FramePosition> before = watchesResults ? timeline_.stack() : std::vector<FramePosition>();
      if (const std::optional<BreakpointHit> hit = watch.advance())
        return restAfter(std::move(before), Reason::Breakpoint, *hit);
    }
    rest();
  });
}

void Debugger::stepOver(const Progress& progress) {
  const size_t start = std::max<size_t>(pause_.stack.size(), 1);
  runUntil([&] { return depth() <= start; }, progress);
}

void Debugger::stepOut(const Progress& progress) {
  const size_t start = std::max<size_t>(pause_.stack.size(), 1);
  runUntil([&] { return depth() < start; }, progress);
}

void Debugger::resume(const Progress& progress) {
  runUntil([] { return false; }, progress);
}

void Debugger::runTo(OperatorRef op, const Progress& progress) {
  const Machine& machine = timeline_.machine();
  runUntil([&] { return !machine.finished() && machine.operatorAt(machine.state().frames.back()) == op; }, progress);
}

void Debugger::invoke(Invocation invocation, const Progress& progress) {
  const size_t index = timeline_.invocations().size();
  timeline_.addInvocation(std::move(invocation));
  runUntil([&] { return timeline_.invocation() == index; }, progress);
}

void Debugger::seek(uint64_t time, const Progress& progress) {
  move([&] {
    timeline_.seek(time, progress);
    rest();
  });
}

void Debugger::restart() {
  timeline_.restart();
  rest();
}

void Debugger::stepBack(const Progress& progress) { seek(std::max<uint64_t>(time(), 1) - 1, progress); }

void Debugger::showResultOf(uint64_t time, Reason reason, const BreakpointHit& about, const Progress& progress) {
  move([&] {
    timeline_.seek(time, progress);
    std::vector<FramePosition> stack = timeline_.stack();
    timeline_.advance();
    restAfter(std::move(stack), reason, about);
  });
}

void Debugger::resumeBackwards(const Progress& progress) {
  std::optional<BreakpointHit> hit;
  bool afterStep = false;
  std::optional<uint64_t> found;
  const uint64_t now = time();
  try {
    const Excursion excursion(timeline_);
    BreakpointWatch watch(timeline_, breakpoints_);
    const auto stepAndTest = [&] {
      const uint64_t at = timeline_.time();
      const std::optional<BreakpointHit> ahead = watch.hitAhead();
      const bool startsInvocation = timeline_.machine().finished();
      std::optional<BreakpointHit> behind = watch.advance();
      if (at + startsInvocation >= now) behind.reset();  // that is the pause we are leaving
      if (!ahead && !behind) return false;
      hit = behind ? behind : ahead;
      afterStep = behind.has_value();
      return true;
    };
    if (!breakpoints_.empty()) found = timeline_.findLast(stepAndTest, progress);
  } catch (const Cancelled&) {
    return;
  }
  if (found && afterStep) return showResultOf(*found, Reason::Breakpoint, *hit, progress);
  seek(found.value_or(0), progress);
  if (found && pause_.reason == Reason::Step) rest(Reason::Breakpoint, *hit);
}

void Debugger::setValue(TensorRef tensor, const ArrayPtr& value) {
  const Model& model = timeline_.model();
  const Tensor& declared = model[tensor];
  if (declared.isVariable || model.isConstant(declared)) return timeline_.replace(tensor, value);

  const auto place = std::ranges::find(pause_.stack.rbegin(), pause_.stack.rend(), tensor.subgraph,
                                       [](const FramePosition& position) { return position.op.subgraph; });
  if (place == pause_.stack.rend())
    fail("{} is not being run; go to a step inside it first", describe(model, tensor.subgraph));
  const Subgraph& subgraph = model.subgraphs[tensor.subgraph];
  const auto writes = [&](OperatorId op) { return std::ranges::count(subgraph.operators[op].outputs, tensor.id) > 0; };
  const bool justRan = pause_.hasRun && place == pause_.stack.rbegin();
  const auto ahead = std::ranges::find(subgraph.order, place->op.id) + justRan;
  if (const auto producer = std::find_if(ahead, subgraph.order.end(), writes); producer != subgraph.order.end())
    fail("{} has yet to be computed, and {} would overwrite it", describe(model, tensor),
         describe(model, OperatorRef{tensor.subgraph, *producer}));
  if (!justRan || ahead != subgraph.order.end()) return timeline_.replace(tensor, value);

  // The subgraph has already returned, so its last operator is taken again with the new value among its outputs.
  if (!writes(place->op.id)) fail("{} has already returned", describe(model, tensor.subgraph));
  std::vector<ArrayPtr> outputs;
  for (const TensorId output : model[place->op].outputs)
    outputs.push_back(output == tensor.id ? value
                                          : computedValue(timeline_.machine().state(), {tensor.subgraph, output}));
  const Pause shown = pause_;
  supplyOutputs(std::move(outputs));
  pause_ = shown;
}

void Debugger::supplyOutputs(std::vector<ArrayPtr> outputs) {
  Excursion attempt(timeline_);
  timeline_.seek(time());
  timeline_.supply(std::move(outputs));
  attempt.stay();
  rest();
}

}  // namespace flatlens

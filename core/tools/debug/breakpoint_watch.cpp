#include "core/tools/debug/breakpoint_watch.h"

#include "core/base/text.h"
#include "core/model/references.h"

namespace flatlens {
namespace {

using Kind = Breakpoint::Kind;

struct WrittenVariable {
  std::string name;
  TensorRef tensor;
  ArrayPtr value;
};

std::vector<WrittenVariable> variablesNamedBy(const Breakpoint& breakpoint, const Resources& resources) {
  std::vector<WrittenVariable> variables;
  for (const ResourceVariable& variable : resources.variables)
    if (variable.value && !breakpoint.tensor.id && (breakpoint.name.empty() || breakpoint.name == variable.name))
      variables.push_back({variable.name, {}, variable.value});
  for (const auto& [tensor, value] : resources.variableTensors)
    if (breakpoint.name.empty() && (!breakpoint.tensor.id || breakpoint.tensor == tensor))
      variables.push_back({referenceText(tensor), tensor, value});
  return variables;
}

}  // namespace

BreakpointWatch::BreakpointWatch(Timeline& timeline, const Breakpoints& breakpoints) : timeline_(timeline) {
  for (const auto& [number, breakpoint] : breakpoints) {
    if (!breakpoint.enabled) continue;
    if (breakpoint.kind == Kind::Operator || breakpoint.kind == Kind::OperatorType) {
      ahead_.emplace_back(number, breakpoint);
    } else if (breakpoint.kind != Kind::NonFinite) {
      behind_.emplace_back(number, breakpoint);
    } else {
      timeline_.setObserver([this, found = number](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
        if (auto detail = findNewNonFinite(op, outputs, [&](const Array* value) { return timeline_.isGiven(value); }))
          nonFinite_ = {found, std::move(*detail), {op.ref().subgraph, op.op().outputs.front()}};
      });
    }
  }
}

bool BreakpointWatch::isAt(const Breakpoint& breakpoint) const {
  const Machine& machine = timeline_.machine();
  const std::vector<Frame>& frames = machine.state().frames;
  const auto matches = [&](const Frame& frame) {
    const OperatorRef op = machine.operatorAt(frame);
    return breakpoint.kind == Kind::Operator ? op == breakpoint.op : machine.model()[op].type() == breakpoint.name;
  };
  if (!breakpoint.iteration) return matches(frames.back());

  const auto inLoop = [](const Frame& frame) { return frame.iteration.has_value(); };
  const auto innermost = std::find_if(frames.rbegin(), frames.rend(), inLoop);
  if (innermost == frames.rend() || innermost->iteration != breakpoint.iteration) return false;
  const bool startsOutermostBody = innermost == frames.rbegin() && !innermost->isLoopCondition &&
                                   innermost->position == 0 && std::none_of(innermost + 1, frames.rend(), inLoop);
  return matches(frames.back()) || (startsOutermostBody && matches(innermost[1]));
}

std::optional<BreakpointHit> BreakpointWatch::hitAhead() const {
  if (timeline_.machine().finished()) return std::nullopt;
  for (const auto& [number, breakpoint] : ahead_)
    if (isAt(breakpoint)) return BreakpointHit{number};
  return std::nullopt;
}

std::vector<ArrayPtr> BreakpointWatch::watchedValues(const Breakpoint& breakpoint) const {
  const Machine& machine = timeline_.machine();
  if (breakpoint.kind == Kind::Condition) return {computedValue(machine.state(), breakpoint.tensor)};
  std::vector<ArrayPtr> values;
  for (const WrittenVariable& variable : variablesNamedBy(breakpoint, machine.state().resources))
    values.push_back(variable.value);
  return values;
}

/// Values never change in place, so a write shows as an array that was not there before.
std::optional<BreakpointHit> BreakpointWatch::judge(int number, const Breakpoint& breakpoint,
                                                    const std::vector<ArrayPtr>& before) const {
  const Machine& machine = timeline_.machine();
  if (breakpoint.kind == Kind::VariableWrite) {
    for (const WrittenVariable& variable : variablesNamedBy(breakpoint, machine.state().resources))
      if (std::ranges::count(before, variable.value) == 0)
        return BreakpointHit{number, fmt::format("{} was written", printable(variable.name)), variable.tensor};
    return std::nullopt;
  }
  const ArrayPtr value = computedValue(machine.state(), breakpoint.tensor);
  if (!value || value == before.front()) return std::nullopt;
  const std::optional<double> found = breakpoint.condition.test(machine.model(), breakpoint.tensor, *value);
  if (!found) return std::nullopt;
  return BreakpointHit{number, fmt::format("{} is {:.7g}", breakpoint.condition.measure, *found), breakpoint.tensor};
}

std::optional<BreakpointHit> BreakpointWatch::advance() {
  std::vector<std::vector<ArrayPtr>> before;
  before.reserve(behind_.size());
  for (const auto& [number, breakpoint] : behind_) before.push_back(watchedValues(breakpoint));
  nonFinite_.reset();
  timeline_.advance();
  std::optional<BreakpointHit> hit = nonFinite_;
  for (size_t i = 0; i < behind_.size() && !hit; ++i) hit = judge(behind_[i].first, behind_[i].second, before[i]);
  return hit;
}

}  // namespace flatlens

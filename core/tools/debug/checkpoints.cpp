#include "core/tools/debug/checkpoints.h"

namespace flatlens {

void Checkpoints::add(Moment moment) {
  constexpr size_t mostMoments = 4096;  // keeps the search for the least useful one short
  const uint64_t now = moment.time;
  if (moments_.contains(now)) return;
  account(moment.state, 1);
  moments_.emplace(now, std::move(moment));
  while (moments_.size() > 1 && (bytes_ > budget_ || moments_.size() > mostMoments)) drop(leastUseful(now));
}

const Moment& Checkpoints::atOrBefore(uint64_t time) const { return std::prev(moments_.upper_bound(time))->second; }

void Checkpoints::dropFrom(uint64_t time) {
  for (auto moment = moments_.lower_bound(time); moment != moments_.end();) moment = drop(moment);
}

Checkpoints::Moments::iterator Checkpoints::drop(Moments::iterator moment) {
  account(moment->second.state, -1);
  return moments_.erase(moment);
}

/// The one whose loss leaves the smallest gap for its distance from now, so that spacing grows with distance.
Checkpoints::Moments::iterator Checkpoints::leastUseful(uint64_t now) {
  auto worst = std::next(moments_.begin());
  double worstUse = std::numeric_limits<double>::infinity();
  for (auto moment = worst; moment != moments_.end(); ++moment) {
    const auto next = std::next(moment);
    const auto gap = static_cast<double>((next == moments_.end() ? moment : next)->first - std::prev(moment)->first);
    const double use = gap / std::abs(static_cast<double>(now) - static_cast<double>(moment->first));
    if (use < worstUse) {
      worstUse = use;
      worst = moment;
    }
  }
  return worst;
}

void Checkpoints::account(const MachineState& state, int change) {
  constexpr uint64_t bookkeepingPerArray = 320;  // its header, shape, padding, and its entry in `holders_`
  const auto count = [&](const ArrayPtr& value) {
    bytes_ += change * sizeof(ArrayPtr);
    if (!value) return;
    const int holders = holders_[value.get()] += change;
    if (holders == (change > 0 ? 1 : 0)) bytes_ += change * (value->bytes().size() + bookkeepingPerArray);
    if (holders == 0) holders_.erase(value.get());
  };
  bytes_ += change * (sizeof(Moment) + state.frames.size() * sizeof(Frame));
  for (const Frame& frame : state.frames) {
    std::ranges::for_each(frame.values, count);
    std::ranges::for_each(frame.carried, count);
  }
  for (const auto& [subgraph, values] : state.lastCalls) std::ranges::for_each(*values, count);
  std::ranges::for_each(state.outputs, count);
  for (const ResourceVariable& variable : state.resources.variables) count(variable.value);
  for (const auto& [tensor, value] : state.resources.variableTensors) count(value);
}

}  // namespace flatlens

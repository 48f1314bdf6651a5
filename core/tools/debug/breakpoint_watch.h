#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/ops/kernel_call.h"
#include "core/tools/debug/breakpoint.h"
#include "core/tools/debug/timeline.h"

namespace flatlens {

using Breakpoints = std::map<int, Breakpoint>;

struct BreakpointHit {
  int breakpoint = 0;
  std::string detail;
  TensorRef tensor;  ///< the value to look at, if there is one
};

/// Tests breakpoints while a timeline advances. It holds the timeline's observer for as long as it lives.
class BreakpointWatch {
 public:
  BreakpointWatch(Timeline& timeline, const Breakpoints& breakpoints);
  BreakpointWatch(const BreakpointWatch&) = delete;
  ~BreakpointWatch() { timeline_.setObserver(nullptr); }

  /// One that pauses before the next operator.
  std::optional<BreakpointHit> hitAhead() const;
  /// Advances once, and gives one that pauses after that step.
  std::optional<BreakpointHit> advance();

 private:
  bool isAt(const Breakpoint& breakpoint) const;
  std::vector<ArrayPtr> watchedValues(const Breakpoint& breakpoint) const;
  std::optional<BreakpointHit> judge(int number, const Breakpoint& breakpoint,
                                     const std::vector<ArrayPtr>& before) const;

  Timeline& timeline_;
  std::vector<std::pair<int, Breakpoint>> ahead_;
  std::vector<std::pair<int, Breakpoint>> behind_;
  std::optional<BreakpointHit> nonFinite_;
};

/// What an operator did to make a NaN or an infinity, or nothing when it only passed on what another made, or an
/// infinity that the model holds on purpose. `isGiven` tells the values that no operator made.
std::optional<std::string> findNewNonFinite(const KernelSetup& op, std::span<const ArrayPtr> outputs,
                                            const std::function<bool(const Array*)>& isGiven);

}  // namespace flatlens

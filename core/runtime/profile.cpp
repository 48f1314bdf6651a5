#include "core/runtime/profile.h"

#include <chrono>

#include "core/ops/cost.h"

namespace flatlens {

Profile runWithProfile(Machine& machine, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  // Owned by the observer too, since a failure leaves it installed.
  const auto profile = std::make_shared<Profile>();
  machine.setObserver([profile](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
    OutputTypes types;
    for (const ArrayPtr& output : outputs) types.push_back(output ? output->arrayType() : ArrayType());
    (*profile)[op.ref()].multiplyAccumulates += multiplyAccumulates(op, types);
  });
  while (!machine.finished() && !stop.stop_requested()) {
    OperatorProfile& entry = (*profile)[machine.operatorAt(machine.state().frames.back())];
    const Clock::time_point start = Clock::now();
    machine.step();
    entry.milliseconds += std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    ++entry.calls;
  }
  machine.setObserver(nullptr);
  return std::move(*profile);
}

}  // namespace flatlens

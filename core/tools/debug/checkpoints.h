#pragma once

#include <map>
#include <unordered_map>

#include "core/runtime/machine.h"

namespace flatlens {

/// Everything needed to go on from one point of a run.
struct Moment {
  uint64_t time = 0;      ///< steps since the run began, over all invocations
  size_t invocation = 0;  ///< from 0
  MachineState state;
};

/// Moments to replay from, held within a memory budget. Past it they thin out, most of all far from the newest.
class Checkpoints {
 public:
  explicit Checkpoints(uint64_t budgetBytes) : budget_(budgetBytes) {}

  /// The first one is never dropped to make room.
  void add(Moment moment);
  /// There must be one.
  const Moment& atOrBefore(uint64_t time) const;
  void dropFrom(uint64_t time);

  size_t count() const { return moments_.size(); }
  /// Values that several moments share count once.
  uint64_t bytes() const { return bytes_; }

 private:
  using Moments = std::map<uint64_t, Moment>;

  void account(const MachineState& state, int change);
  Moments::iterator drop(Moments::iterator moment);
  Moments::iterator leastUseful(uint64_t now);

  uint64_t budget_;
  uint64_t bytes_ = 0;
  Moments moments_;
  std::unordered_map<const Array*, int> holders_;
};

}  // namespace flatlens

#pragma once

#include <map>

#include "core/runtime/machine.h"

namespace flatlens {

struct OperatorProfile {
  uint64_t calls = 0;
  double milliseconds = 0;  ///< its own: a calling operator's leaves out what its subgraphs take
  int64_t multiplyAccumulates = 0;
};

using Profile = std::map<OperatorRef, OperatorProfile>;

/// Runs a started machine to its end, timing each step. It takes the machine's observer.
Profile runWithProfile(Machine& machine, const std::stop_token& stop = {});

}  // namespace flatlens

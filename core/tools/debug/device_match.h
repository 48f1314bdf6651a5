#pragma once

#include "core/samples/tensor_dump.h"
#include "core/tools/debug/debugger.h"

namespace flatlens {

struct TensorDifference {
  TensorRef tensor;
  ArrayPtr actual;
  ArrayPtr expected;
  int64_t count = 0;              ///< of elements that differ; 0 when it is their number that does
  std::vector<int64_t> elements;  ///< the first of them, by flat index
  double largest = 0;
  size_t invocation = 0;  ///< among those of the dump
                          ///< in the values of `expected`

  std::string summary() const;
};

struct DeviceMatch {
  size_t compared = 0;
  std::vector<TensorDifference> differences;  ///< in the order of the run
  std::vector<const Target*> explainedBy;     ///< where there are any: the other targets that give the device's values

  /// A sentence on those.
  std::string explanation() const;
};

inline constexpr double defaultMatchTolerance = 1e-4;

/// Runs the current invocation from its start, and pauses after the first operator whose output is not as expected.
/// When all agree the pause stays. Integers must be equal; floats may be off by `tolerance` times their own
/// magnitude, or the tensor's largest up to 100. Real values of a quantized tensor must round to its stored ones.
/// In a loop, what is expected is the last iteration's value. Further invocations of the dump are those that follow
/// in the timeline, or else new ones, on the dump's inputs or the last ones.
DeviceMatch matchDevice(Debugger& debugger, const TensorDump& dump, double tolerance = defaultMatchTolerance,
                        const Progress& progress = {});

}  // namespace flatlens

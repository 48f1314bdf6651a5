#pragma once

#include "core/ops/declared_op.h"
#include "core/targets/target.h"

// What TFLite Micro's kernels take from the arena.
namespace flatlens {

/// A C structure.
struct RecordSize {
  int64_t bytes = 0;
  int alignment = 4;
};

struct KernelMemory {
  /// One thing that a kernel does as it prepares, in order.
  struct Request {
    const Tensor* viewed;  ///< it makes a temporary record of this tensor, or else
    int64_t keptBytes;     ///< it takes this much for good
  };

  RecordSize options;          ///< as parsed
  std::vector<int64_t> state;  ///< taken before any kernel prepares
  std::vector<Request> requests;
  std::vector<int64_t> scratch;
};

/// None for an operator whose kernel flatlens does not know. The target must be one of TFLite Micro.
std::optional<KernelMemory> kernelMemory(const DeclaredOp& op, const Target& target);

}  // namespace flatlens

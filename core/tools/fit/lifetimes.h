#pragma once

#include <vector>

#include "core/tools/fit/arena_plan.h"

namespace flatlens {

/// In steps. The tensors that nothing writes begin at -1, and those that nothing uses also end there.
struct Lifetime {
  int first = -1;
  int last = -1;
};

struct Lifetimes {
  std::vector<ArenaStep> steps;
  std::vector<std::vector<Lifetime>> tensors;    ///< by subgraph id, then tensor id
  std::vector<std::vector<Lifetime>> operators;  ///< likewise; from an operator's first step to its last
};

/// Walks the main subgraph, and each called one at every call. Fails on recursion, and past a limit of steps.
Lifetimes findLifetimes(const Model& model, const Progress& progress);

}  // namespace flatlens

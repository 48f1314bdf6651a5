#pragma once

#include "core/base/progress.h"
#include "core/targets/target.h"

namespace flatlens {

/// One form of a model, which computes the same bits as the others.
struct ArenaOption {
  ModelPtr model;
  int64_t arenaBytes = 0;
  int64_t fileBytes = 0;
  int64_t macs = 0;
  std::string means;  ///< "an offline plan; op:0:1 to op:0:9 in 4 strips"
};

struct ShrinkOptions {
  const Target* target = &microTarget;
  std::optional<int64_t> mostArenaBytes;
  double mostExtraMacs = 0.25;  ///< as a share
};

/// The model itself, then forms with ever smaller arenas that no other beats in both arena and MACs.
/// Fails when the target does not run the model, or its arena cannot be known.
std::vector<ArenaOption> findArenaOptions(const Model& model, const ShrinkOptions& options,
                                          const Progress& progress = {});

/// The cheapest that fits, or without a size the smallest. Fails, naming the tensor in the way, when none does.
const ArenaOption& chooseArenaOption(std::span<const ArenaOption> found, const ShrinkOptions& options);

/// Fails unless the two give the same bits on the target, over a stream of random inputs.
void requireSameOutputs(const Model& original, const Model& changed, const Target& target,
                        const Progress& progress = {});

}  // namespace flatlens

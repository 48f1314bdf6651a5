#pragma once

#include "core/base/progress.h"
#include "core/targets/target.h"
#include "core/tools/arena/strips.h"

namespace flatlens {

/// A run of operators that is computed in pieces, with estimates of what that takes.
struct Cut {
  StripRun run;
  bool byChannels = false;
  int64_t peakBytes = 0;
  int64_t recordBytes = 0;  ///< that it adds to the arena
  int64_t extraMacs = 0;
};

/// All the ways to cut a model's main subgraph.
class CutSearch {
 public:
  CutSearch(const Model& model, const Target& target, const Progress& progress);

  /// The most that is alive without any cut.
  int64_t peakBytes() const { return alive_.empty() ? 0 : std::ranges::max(alive_); }
  /// The cuts that keep below that many bytes at the least cost, where a MAC costs that many bytes of records.
  std::optional<std::vector<const Cut*>> cheapest(int64_t mostBytes, double bytesPerMac) const;
  Model applied(std::span<const Cut* const> cuts) const;

 private:
  struct Life {
    int64_t bytes = 0;
    size_t first = 0;  ///< positions; an input is there from 0, and an output to the end
    size_t last = 0;
    bool isInput = false;
  };

  DeclaredOp at(size_t position) const { return {model_, graph_, graph_.operators[graph_.order[position]]}; }
  void measure(const Target& target);
  void addCutsOf(size_t first, size_t last);
  int64_t bytesAround(size_t first) const;
  std::optional<Cut> inStrips(const StripRun& run, int64_t around) const;
  std::optional<Cut> inBalancedStrips(const StripRun& run, int64_t around) const;
  Cut inChannelParts(const StripRun& run, int64_t around) const;

  const Model& model_;
  const Subgraph& graph_;
  std::vector<Life> lives_;  ///< by tensor id
  /// By position.
  std::vector<std::optional<RowReach>> rules_;
  std::vector<int64_t> alive_, records_, macs_;
  std::vector<std::vector<Cut>> cutsFrom_;
  int64_t sliceRecords_ = 0;
};

}  // namespace flatlens

#pragma once

#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/window.h"
#include "core/rewrite/graph_writer.h"

namespace flatlens {

// Computing a run of operators a few rows at a time. Each keeps its options, and so pads each strip as it padded the
// whole. A strip is therefore cut where the windows fall as before, and the rows that the padding spoils are dropped.

struct Rows {
  int32_t first = 0;
  int32_t end = 0;

  int32_t count() const { return end - first; }
  bool operator==(const Rows&) const = default;
};

/// Which input rows an operator's output rows need.
struct RowReach {
  std::vector<size_t> inputs;  ///< those that are cut into rows
  WindowAxis window;           ///< of one tap for an operator that keeps rows apart
  bool hasSamePadding = false;
  bool isPad = false;  ///< `window.padding` rows come before the input's

  /// The fewest rows that it can be given to compute those.
  std::optional<Rows> inputFor(Rows output) const;
  /// What it computes from them. Nothing if its windows would fall elsewhere.
  std::optional<Rows> outputOf(Rows input) const;
};

/// Nothing unless it works on one image, row by row.
std::optional<RowReach> rowRuleOf(const DeclaredOp& op);

/// Consecutive operators of the main subgraph, of which only the last one's output is read elsewhere.
struct StripRun {
  size_t first = 0;  ///< positions in the order, both included
  size_t last = 0;
  int strips = 2;
  bool slicesEagerly = false;  ///< it drops spoilt rows at once, for more operators and fewer MACs
  std::array<int8_t, 3>
      shifts{};  ///< by which the first edges between strips lie lower than even ones, in 32nds of the height
};

struct StripStep {
  Rows input;
  Rows output;
};

struct Strip {
  Rows result;
  std::vector<StripStep> steps;  ///< by position in the run
};

/// `rules` are by position in the order. Empty when the run cannot be cut so.
std::vector<Strip> planStrips(const Subgraph& graph, std::span<const std::optional<RowReach>> rules,
                              const StripRun& run);

void writeStrips(GraphWriter& writer, std::span<const std::optional<RowReach>> rules, const StripRun& run);

}  // namespace flatlens

#pragma once

#include <array>
#include <vector>

#include "core/tools/diff/fingerprint.h"

namespace flatlens {

/// An operator, an input or an output, with what it can be recognised by.
struct MatchNode {
  enum class Is : uint8_t { Operator, Input, Output };

  struct Source {
    int node = -1;  ///< -1 for a constant or an omitted input
    int output = 0;
    bool hasRivals = false;  ///< another node of this kind reads the same tensor in the same place
  };
  struct Reader {
    int node;
    int input;
  };

  /// What lies in one direction.
  struct Surroundings {
    static constexpr int depth = 6;
    std::array<Fingerprint, depth> kinds{};  ///< within 1, 2, ... steps
    Fingerprint allKinds = 0;
    Fingerprint content = 0;  ///< within `depth` steps
    Fingerprint allContent = 0;
  };

  Is is = Is::Operator;
  int id = 0;  ///< an operator's id, or a port's position
  std::vector<Source> sources;
  std::vector<Reader> readers;

  Fingerprint kind = 0;
  Fingerprint options = 0;
  Fingerprint shapes = 0;      ///< of its outputs and constants
  Fingerprint weights = 0;     ///< zero without constants
  Fingerprint name = 0;        ///< zero without a name
  Fingerprint content = 0;     ///< all of these but the name
  bool hasOwnWeights = false;  ///< no other node of its kind has the same
  Surroundings above, below;
};

/// A subgraph as the matcher sees it: inputs, then operators in their order, then outputs.
struct MatchGraph {
  enum class Detail : uint8_t { LayersOnly, Everything };

  /// With `LayersOnly`, edges pass through the operators whose role is not a layer's.
  MatchGraph(const Model& model, SubgraphId subgraph, Detail detail);

  std::vector<MatchNode> nodes;
  bool leavesOutOperators = false;
};

}  // namespace flatlens

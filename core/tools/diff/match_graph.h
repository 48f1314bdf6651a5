#pragma once

#include <array>
#include <vector>

#include "core/base/progress.h"
#include "core/tools/diff/fingerprint.h"
#include "core/tools/diff/pairing.h"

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

/// Two graphs, and which of their nodes are matched so far.
struct PartialMatch {
  PartialMatch(const MatchGraph& a, const MatchGraph& b)
      : graphs{&a, &b}, partners{std::vector(a.nodes.size(), -1), std::vector(b.nodes.size(), -1)} {}

  const MatchNode& node(Side side, int index) const { return graphs[side]->nodes[index]; }
  int size(Side side) const { return static_cast<int>(partners[side].size()); }
  bool isOpen(Side side, int index) const { return index >= 0 && partners[side][index] < 0; }
  void link(int a, int b) {
    partners[SideA][a] = b;
    partners[SideB][b] = a;
  }

  Both<const MatchGraph*> graphs;
  Both<std::vector<int>> partners;  ///< by node; -1 for none
};

struct MatchScore {
  int points = 0;
  bool plausible = false;     ///< otherwise one node removed and one added explains it better
  bool contradicted = false;  ///< a matched neighbour of one is no neighbour of the other
};

/// How well two nodes of one kind fit, given the matches around them.
MatchScore scoreMatch(const PartialMatch& match, int a, int b);

/// Matches the nodes that are still open. It starts from those that are unmistakable and spreads along edges, always
/// taking the best-founded pair next, so the places that were edited are decided last, with all around them known.
void completeMatch(PartialMatch& match, const Progress& progress);

}  // namespace flatlens

#pragma once

#include "core/tools/diff/match_graph.h"
#include "core/tools/diff/pairing.h"

namespace flatlens {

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

}  // namespace flatlens

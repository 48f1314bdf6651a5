#include "core/tools/diff/match_graph.h"

namespace flatlens {
namespace {

// An edge that only one node can have outweighs a shared edge and a name together, so graphs that differ in names
// alone match exactly. Weights that occur once outweigh any edge, but not matched neighbours on both sides.
namespace points {
constexpr int ownWeights = 65;
constexpr int edge = 30;
constexpr int portName = 22;
constexpr int portPosition = 20;
constexpr int indirectEdge = 12;
constexpr int sharedEdge = 10;
constexpr int furtherEdge = 2;
constexpr int conflict = -12;
constexpr int name = 6;
constexpr int shapes = 6;
constexpr int weights = 6;
constexpr int options = 4;
constexpr int stepOfKinds = 2;
constexpr int surroundings = 4;
}  // namespace points

/// Bounds the cost of a node with thousands of edges.
constexpr size_t mostEdgesWeighed = 32;

/// What the edges in one direction say.
struct EdgeEvidence {
  int best = 0;
  int exact = 0;
  int conflicts = 0;

  void add(int worth) {
    best = std::max(best, worth);
    exact += worth == points::edge;
    conflicts += worth == 0;
  }
  int total() const {
    return best + points::furtherEdge * std::min(exact, 6) + points::conflict * std::min(conflicts, 2);
  }
};

/// Whether `target` feeds `node` through a few nodes that have no partner, as it does around an insertion.
bool feedsThroughOpenNodes(const PartialMatch& match, Side side, int target, int node, int steps) {
  if (steps == 0 || !match.isOpen(side, node)) return false;
  const std::span sources(match.node(side, node).sources);
  return std::ranges::any_of(sources.first(std::min<size_t>(sources.size(), 3)), [&](MatchNode::Source source) {
    return source.node == target || feedsThroughOpenNodes(match, side, target, source.node, steps - 1);
  });
}

/// The worth of finding, on `side`, the edge that the other side has from `from` to that input of `to`.
int edgeWorth(const PartialMatch& match, Side side, MatchNode::Source from, int to, size_t input) {
  const std::span sources(match.node(side, to).sources);
  const MatchNode::Source there = input < sources.size() ? sources[input] : MatchNode::Source();
  if (there.node == from.node && there.output == from.output)
    return from.hasRivals || there.hasRivals ? points::sharedEdge : points::edge;
  const size_t first = std::min(input - std::min(input, mostEdgesWeighed), sources.size());
  const std::span nearby = sources.subspan(first, std::min(sources.size() - first, 2 * mostEdgesWeighed));
  const bool indirect = std::ranges::count(nearby, from.node, &MatchNode::Source::node) > 0 ||
                        feedsThroughOpenNodes(match, side, from.node, there.node, 3);
  if (!indirect) return 0;
  return from.hasRivals ? points::sharedEdge - 1 : points::indirectEdge;
}

void weighEdges(const PartialMatch& match, Side side, int index, int other, EdgeEvidence& above, EdgeEvidence& below) {
  const MatchNode& node = match.node(side, index);
  const std::vector<int>& partners = match.partners[side];
  for (size_t input = 0; input < std::min(node.sources.size(), mostEdgesWeighed); ++input) {
    const MatchNode::Source source = node.sources[input];
    if (source.node >= 0 && partners[source.node] >= 0)
      above.add(
          edgeWorth(match, opposite(side), {partners[source.node], source.output, source.hasRivals}, other, input));
  }
  for (size_t i = 0; i < std::min(node.readers.size(), mostEdgesWeighed); ++i) {
    const auto [reader, input] = node.readers[i];
    if (partners[reader] < 0) continue;
    // An input has one source, however many rivals its reader has.
    const int output = match.node(side, reader).sources[input].output;
    const int worth = edgeWorth(match, opposite(side), {other, output}, partners[reader], input);
    below.add(worth == points::sharedEdge ? points::edge : worth);
  }
}

int likeness(const MatchNode::Surroundings& a, const MatchNode::Surroundings& b) {
  const auto steps = static_cast<int>(std::ranges::mismatch(a.kinds, b.kinds).in1 - a.kinds.begin());
  return points::stepOfKinds * steps + points::surroundings * ((a.allKinds == b.allKinds) + (a.content == b.content) +
                                                               (a.allContent == b.allContent));
}

}  // namespace

MatchScore scoreMatch(const PartialMatch& match, int a, int b) {
  EdgeEvidence above, below;
  weighEdges(match, SideA, a, b, above, below);
  weighEdges(match, SideB, b, a, above, below);

  const MatchNode& x = match.node(SideA, a);
  const MatchNode& y = match.node(SideB, b);
  const bool isPort = x.is != MatchNode::Is::Operator;
  const bool sameName = x.name != 0 && x.name == y.name;
  const bool sameWeights = x.weights != 0 && x.weights == y.weights;
  const bool ownWeights = sameWeights && x.hasOwnWeights && y.hasOwnWeights;

  MatchScore score{.points = above.total() + below.total() + likeness(x.above, y.above) + likeness(x.below, y.below),
                   .contradicted = above.conflicts + below.conflicts > 0};
  if (x.options == y.options) score.points += points::options;
  if (x.shapes == y.shapes) score.points += points::shapes;
  if (sameWeights) score.points += ownWeights ? points::ownWeights : points::weights;
  if (sameName) score.points += isPort ? points::portName : points::name;
  if (isPort && x.id == y.id) score.points += points::portPosition;
  score.plausible = !score.contradicted || isPort || ownWeights || (sameName && x.shapes == y.shapes) ||
                    std::max(above.best, below.best) >= points::indirectEdge ||
                    (above.best > 0 && above.conflicts == 0);
  return score;
}

}  // namespace flatlens

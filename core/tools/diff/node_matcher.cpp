#include <functional>
#include <unordered_map>
#include <utility>

#include <queue>

#include "core/tools/diff/match_graph.h"

namespace flatlens {
namespace {

/// Ways to recognise a node without knowing its neighbours' partners, most telling first. Zero is no key.
using NodeKey = Fingerprint (*)(const MatchNode&);

constexpr NodeKey withEverything = [](const MatchNode& n) {
  return combine(combine(n.content, n.above.allContent), n.below.allContent);
};
constexpr NodeKey withNearContent = [](const MatchNode& n) {
  return combine(combine(n.content, n.above.content), n.below.content);
};
constexpr NodeKey withNearKinds = [](const MatchNode& n) {
  return combine(combine(n.kind, n.above.kinds.back()), n.below.kinds.back());
};
constexpr NodeKey byWeights = [](const MatchNode& n) { return n.weights ? combine(n.kind, n.weights) : 0; };
constexpr NodeKey byName = [](const MatchNode& n) { return n.name ? combine(n.kind, n.name) : 0; };
constexpr NodeKey byPosition = [](const MatchNode& n) {
  return n.is != MatchNode::Is::Operator ? combine(n.kind, n.id) : 0;
};
constexpr NodeKey byContent = [](const MatchNode& n) { return n.content; };
constexpr NodeKey portsAlike = [](const MatchNode& n) { return n.is != MatchNode::Is::Operator ? n.kind : 0; };

class NodeMatcher {
 public:
  NodeMatcher(PartialMatch& match, const Progress& progress) : match_(match), progress_(progress) {}

  void run() {
    constexpr int mostRevisions = 12;
    const std::vector<int> given = match_.partners[SideA];
    settle();
    // An early guess next to an edit is made again, now that its other neighbours have partners. Mending it can
    // expose the next one that was built on it.
    for (int revision = 0; revision < mostRevisions; ++revision) {
      const std::vector<int> before = match_.partners[SideA];
      if (!reopenContradicted(given)) break;
      settle();
      if (match_.partners[SideA] == before) break;
    }
  }

 private:
  struct Candidate {
    int points;
    int a;
    int b;

    /// Ties go to the nodes nearest in position, so that a model matches itself node for node.
    bool operator<(const Candidate& other) const {
      return std::tuple(points, -std::abs(a - b), -a, -b) <
             std::tuple(other.points, -std::abs(other.a - other.b), -other.a, -other.b);
    }
  };
  using Groups = std::unordered_map<Fingerprint, std::vector<int>>;

  bool reopenContradicted(const std::vector<int>& given) {
    std::vector<int> doubtful;
    for (int a = 0; a < match_.size(SideA); ++a)
      if (const int b = match_.partners[SideA][a]; b >= 0 && given[a] < 0 && scoreMatch(match_, a, b).contradicted)
        doubtful.push_back(a);
    for (const int a : doubtful) {
      const int b = std::exchange(match_.partners[SideA][a], -1);
      match_.partners[SideB][b] = -1;
      propose(a, b);
    }
    return !doubtful.empty();
  }

  void settle() {
    for (int a = 0; a < match_.size(SideA); ++a)
      if (!match_.isOpen(SideA, a)) proposeNeighbours(a, match_.partners[SideA][a]);
    for (const NodeKey key : {byWeights, byPosition, byName, withNearContent, withNearKinds}) proposeUnique(key);
    takeCandidates();
    for (const NodeKey key : {withEverything, withNearContent}) pairInOrder(keyedBy(key));
    pairInOrder([this](Side side, int index) { return wiringKey(side, index); });
    for (const NodeKey key : {withNearKinds, byWeights, byName, byContent, portsAlike}) pairInOrder(keyedBy(key));
  }

  std::function<Fingerprint(Side, int)> keyedBy(NodeKey key) const {
    return [this, key](Side side, int index) { return key(match_.node(side, index)); };
  }

  /// Equal for nodes of one kind that read matching tensors.
  Fingerprint wiringKey(Side side, int index) const {
    const MatchNode& node = match_.node(side, index);
    Fingerprint key = 0;
    for (const MatchNode::Source source : node.sources)
      if (source.node >= 0 && !match_.isOpen(side, source.node))
        key = combine(combine(key, side == SideA ? source.node : match_.partners[SideB][source.node]), source.output);
    return key != 0 ? combine(key, node.kind) : 0;
  }

  void proposeUnique(NodeKey key) {
    constexpr int none = -1, several = -2;
    std::unordered_map<Fingerprint, Both<int>> holders;
    holders.reserve(match_.size(SideA));
    for (const Side side : bothSides)
      for (int index = 0; index < match_.size(side); ++index) {
        const Fingerprint value = match_.isOpen(side, index) ? key(match_.node(side, index)) : 0;
        if (value == 0 || (side == SideB && !holders.contains(value))) continue;
        int& holder = holders.try_emplace(value, Both<int>{none, none}).first->second[side];
        holder = holder == none ? index : several;
      }
    for (const auto& [value, nodes] : holders) propose(nodes[SideA], nodes[SideB]);
  }

  /// Breaks the ties between look-alikes one pair at a time, and follows each choice through before the next.
  void pairInOrder(const std::function<Fingerprint(Side, int)>& key) {
    constexpr int mostTried = 16;
    Groups groups;
    for (int b = match_.size(SideB); b-- > 0;)
      if (const Fingerprint value = match_.isOpen(SideB, b) ? key(SideB, b) : 0) groups[value].push_back(b);
    for (int a = 0; a < match_.size(SideA) && !groups.empty(); ++a) {
      const auto group = match_.isOpen(SideA, a) ? groups.find(key(SideA, a)) : groups.end();
      if (group == groups.end()) continue;
      std::vector<int>& others = group->second;
      while (!others.empty() && !match_.isOpen(SideB, others.back())) others.pop_back();
      for (int i = 1; i <= std::min<int>(mostTried, others.size()); ++i) propose(a, others[others.size() - i]);
      takeCandidates();
    }
  }

  void propose(int a, int b) {
    if (match_.isOpen(SideA, a) && match_.isOpen(SideB, b) && match_.node(SideA, a).kind == match_.node(SideB, b).kind)
      candidates_.push({scoreMatch(match_, a, b).points, a, b});
  }

  void takeCandidates() {
    while (!candidates_.empty()) {
      progress_.throwIfCancelled();
      const auto [points, a, b] = candidates_.top();
      candidates_.pop();
      if (!match_.isOpen(SideA, a) || !match_.isOpen(SideB, b)) continue;
      const MatchScore score = scoreMatch(match_, a, b);
      if (score.points < points) {
        candidates_.push({score.points, a, b});
      } else if (score.plausible) {
        match_.link(a, b);
        proposeNeighbours(a, b);
      }
    }
  }

  void proposeNeighbours(int a, int b) {
    const MatchNode& x = match_.node(SideA, a);
    const MatchNode& y = match_.node(SideB, b);
    // By position, from both ends, since a list of inputs may have gained one in the middle.
    const size_t common = std::min(x.sources.size(), y.sources.size());
    for (size_t i = 0; i < common; ++i) {
      propose(x.sources[i].node, y.sources[i].node);
      if (x.sources.size() != y.sources.size()) propose(x.sources.rbegin()[i].node, y.sources.rbegin()[i].node);
    }
    proposeNearby(a, b, true, x.above.kinds.back() == y.above.kinds.back() ? 1 : 3);
    proposeNearby(a, b, false, x.below.kinds.back() == y.below.kinds.back() ? 1 : 3);
  }

  void proposeNearby(int a, int b, bool upward, int steps) {
    findOpenNearby(SideA, a, upward, steps);
    findOpenNearby(SideB, b, upward, steps);
    for (const int nearA : nearby_[SideA])
      for (const int nearB : nearby_[SideB]) propose(nearA, nearB);
  }

  void findOpenNearby(Side side, int start, bool upward, int steps) {
    constexpr size_t mostNearby = 12;
    std::vector<int>& found = nearby_[side];
    found.clear();
    const auto add = [&](int index) {
      if (found.size() < mostNearby && match_.isOpen(side, index) && std::ranges::count(found, index) == 0)
        found.push_back(index);
    };
    const auto expand = [&](int index) {
      const MatchNode& node = match_.node(side, index);
      const size_t count = std::min(upward ? node.sources.size() : node.readers.size(), 4 * mostNearby);
      for (size_t i = 0; i < count; ++i) add(upward ? node.sources[i].node : node.readers[i].node);
    };
    expand(start);
    for (size_t next = 0; --steps > 0;)
      for (const size_t end = found.size(); next < end; ++next) expand(found[next]);
  }

  PartialMatch& match_;
  const Progress& progress_;
  std::priority_queue<Candidate> candidates_;
  Both<std::vector<int>> nearby_;
};

}  // namespace

void completeMatch(PartialMatch& match, const Progress& progress) { NodeMatcher(match, progress).run(); }

}  // namespace flatlens

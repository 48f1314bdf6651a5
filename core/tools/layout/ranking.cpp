#include <algorithm>
#include <set>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

// A hub has this many edges on one side, or this many with a lane of their own, spread over more than this many rows.
constexpr size_t hubEdges = 32;
constexpr size_t hubLanes = 16;
constexpr int hubSpread = 48;
constexpr size_t manyConsumers = 4;
constexpr int shortestTangleStub = 16;
/// The rows that all wires together may pass: for looks, and for memory.
constexpr int64_t passagesPerNode = 8;
constexpr int64_t passagesForFree = 8000;
constexpr int64_t mostPassages = 1'000'000;

class Ranker {
 public:
  explicit Ranker(const Graph& graph) : graph_(graph), rows_(graph.nodes.size()), stubs_(graph.edges.size()) {
    indexEdges();
    sortNodes();
    stubsLeft_ = static_cast<int64_t>(graph.mostStubShare * static_cast<double>(graph.edges.size())) -
                 std::ranges::count(stubs_, true);
    if (std::ranges::count(stubs_, true) > 0) indexEdges();
  }

  Ranking run() && {
    for (const int node : order_) rows_[node] = highestRow(node);
    sinkTowardConsumers();
    stubHubs(outgoing_);
    liftTowardProducers();
    stubHubs(incoming_);
    stubTangles();
    return {std::move(rows_), std::move(stubs_)};
  }

 private:
  /// Leaves out the stubs known so far.
  void indexEdges() {
    std::vector<IndexLists::Entry> in, out;
    for (int edge = 0; edge < std::ssize(graph_.edges); ++edge) {
      if (stubs_[edge]) continue;
      in.emplace_back(graph_.edges[edge].to, edge);
      out.emplace_back(graph_.edges[edge].from, edge);
    }
    incoming_ = {rows_.size(), in};
    outgoing_ = {rows_.size(), out};
    // Edges of one port become neighbours, which `passages` relies on.
    for (int node = 0; node < outgoing_.size(); ++node)
      std::ranges::sort(outgoing_[node], {}, [&](int edge) { return std::pair(graph_.edges[edge].port, edge); });
  }

  /// Producers first. Where only cycles are left, the first waiting node goes next and its missing edges are stubs.
  void sortNodes() {
    std::vector<size_t> waitsFor(rows_.size());
    for (int node = 0; node < incoming_.size(); ++node) {
      waitsFor[node] = incoming_[node].size();
      if (waitsFor[node] == 0) order_.push_back(node);
    }
    std::vector<bool> done(rows_.size());
    int firstWaiting = 0;
    for (size_t next = 0; next < rows_.size(); ++next) {
      if (next == order_.size()) {
        while (done[firstWaiting]) ++firstWaiting;
        for (const int edge : incoming_[firstWaiting]) stubs_[edge] = !done[graph_.edges[edge].from];
        order_.push_back(firstWaiting);
      }
      done[order_[next]] = true;
      for (const int edge : outgoing_[order_[next]])
        if (!stubs_[edge] && --waitsFor[graph_.edges[edge].to] == 0) order_.push_back(graph_.edges[edge].to);
    }
  }

  int span(int edge) const { return rows_[graph_.edges[edge].to] - rows_[graph_.edges[edge].from]; }

  int highestRow(int node) const {
    int row = 0;
    for (const int edge : incoming_[node]) row = std::max(row, rows_[graph_.edges[edge].from] + 1);
    return row;
  }

  /// Puts inputs beside their consumers. A leaf, such as an output, holds nothing up: it follows in the next pass.
  void sinkTowardConsumers() {
    for (size_t position = order_.size(); position-- > 0;) {
      const int node = order_[position];
      std::optional<int> lowest;
      for (const int edge : outgoing_[node]) {
        const int consumer = graph_.edges[edge].to;
        if (outgoing_[consumer].empty() && incoming_[consumer].size() == 1) continue;
        lowest = std::min(lowest.value_or(rows_[consumer]), rows_[consumer] - 1);
      }
      rows_[node] = lowest.value_or(rows_[node]);
    }
  }

  /// A branch starts where it forks, unless it is one of many that a shared wire can serve much further down.
  void liftTowardProducers() {
    constexpr int farDown = 24;
    for (const int node : order_) {
      const int highest = highestRow(node);
      const bool isPulled = std::ranges::any_of(incoming_[node], [&](int edge) {
        return !stubs_[edge] && (span(edge) <= farDown || outgoing_[graph_.edges[edge].from].size() < manyConsumers);
      });
      rows_[node] = isPulled ? highest : std::max(rows_[node], highest);
    }
  }

  /// The node's own ports among the edges, and the wires that serve little else.
  size_t lanesOf(int node, std::span<const int> edges) const {
    std::set<std::pair<int, int>> wires;
    for (const int index : edges)
      if (const Edge& edge = graph_.edges[index]; edge.from == node || outgoing_[edge.from].size() < manyConsumers)
        wires.emplace(edge.from, edge.port);
    return wires.size();
  }

  void stubHubs(const IndexLists& side) {
    for (int node = 0; node < side.size(); ++node) {
      if (side[node].size() < hubLanes || (side[node].size() < hubEdges && lanesOf(node, side[node]) < hubLanes))
        continue;
      const auto [nearest, furthest] = std::ranges::minmax(side[node], {}, [&](int edge) { return span(edge); });
      if (span(furthest) - span(nearest) <= hubSpread) continue;
      const auto isLong = [&](int edge) { return !stubs_[edge] && span(edge) > 1; };
      const int64_t count = std::ranges::count_if(side[node], isLong);
      if (count > stubsLeft_) continue;
      stubsLeft_ -= count;
      for (const int edge : side[node])
        if (isLong(edge)) stubs_[edge] = true;
    }
  }

  /// How many rows all wires would pass if edges longer than `longest` were stubs.
  int64_t passages(int longest) const {
    int64_t total = 0;
    for (int node = 0; node < outgoing_.size(); ++node) {
      int port = -1, passed = 0;
      for (const int edge : outgoing_[node]) {
        if (std::exchange(port, graph_.edges[edge].port) != graph_.edges[edge].port) passed = 0;
        if (stubs_[edge] || span(edge) > longest || span(edge) - 1 <= passed) continue;
        total += span(edge) - 1 - std::exchange(passed, span(edge) - 1);
      }
    }
    return total;
  }

  int64_t countLongerThan(int longest) const {
    int64_t count = 0;
    for (int edge = 0; edge < std::ssize(stubs_); ++edge) count += !stubs_[edge] && span(edge) > longest;
    return count;
  }

  /// Where far too many wires would run side by side, the longest become stubs.
  void stubTangles() {
    const int64_t tidy = std::min(passagesForFree + passagesPerNode * std::ssize(rows_), mostPassages);
    int longest = std::ranges::max(rows_);
    for (int64_t passed = passages(longest); passed > tidy; passed = passages(longest)) {
      const int shorter = longest * 7 / 8;
      if (passed <= mostPassages && (shorter < shortestTangleStub || countLongerThan(shorter) > stubsLeft_)) break;
      longest = shorter;
    }
    for (int edge = 0; edge < std::ssize(stubs_); ++edge)
      if (span(edge) > longest) stubs_[edge] = true;
  }

  const Graph& graph_;
  std::vector<int> rows_;
  std::vector<bool> stubs_;
  std::vector<int> order_;
  IndexLists incoming_;
  IndexLists outgoing_;
  int64_t stubsLeft_ = 0;
};

}  // namespace

Ranking rankNodes(const Graph& graph) { return Ranker(graph).run(); }

}  // namespace flatlens::layout

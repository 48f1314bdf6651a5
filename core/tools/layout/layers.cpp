#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

constexpr Node tagBox{.width = 104, .height = 20};

void addTags(Layers& layers, const Ranking& ranking) {
  std::vector<int> tagOfSide(2 * layers.boxes.size(), -1);
  const auto add = [&](int edge, bool outgoing) {
    const Edge stub = layers.edges[edge];
    const int node = outgoing ? stub.from : stub.to;
    int& tag = tagOfSide[2 * node + outgoing];
    if (tag < 0) {
      tag = static_cast<int>(layers.tags.size());
      const int box = static_cast<int>(layers.boxes.size());
      layers.tags.push_back({node, outgoing});
      layers.boxes.push_back(tagBox);
      layers.rowOf.push_back(layers.rowOf[node] + (outgoing ? 1 : -1));
      layers.edges.push_back(outgoing ? Edge{node, box, stub.port} : Edge{box, node});
    }
    layers.tags[tag].edges.push_back(edge);
  };
  for (int edge = 0; edge < std::ssize(ranking.stubs); ++edge) {
    if (!ranking.stubs[edge]) continue;
    add(edge, true);
    add(edge, false);
  }
}

/// Numbers the rows that hold a box from 0, without gaps.
int closeUpRows(std::vector<int>& rowOf) {
  const auto [first, last] = std::ranges::minmax(rowOf);
  std::vector<int> usedUpTo(last - first + 1);
  for (const int row : rowOf) usedUpTo[row - first] = 1;
  std::partial_sum(usedUpTo.begin(), usedUpTo.end(), usedUpTo.begin());
  for (int& row : rowOf) row = usedUpTo[row - first] - 1;
  return usedUpTo.back();
}

void addWires(Layers& layers, const Ranking& ranking) {
  std::vector<IndexLists::Entry> entries;
  for (int edge = 0; edge < std::ssize(layers.edges); ++edge)
    if (edge >= std::ssize(ranking.stubs) || !ranking.stubs[edge]) entries.emplace_back(layers.edges[edge].from, edge);
  IndexLists outgoing(layers.boxes.size(), entries);
  entries.clear();
  for (int node = 0; node < outgoing.size(); ++node) {
    std::ranges::sort(outgoing[node], {}, [&](int edge) {
      return std::tuple(layers.edges[edge].port, layers.rowOf[layers.edges[edge].to], layers.edges[edge].to, edge);
    });
    std::optional<int> port;
    for (const int edge : outgoing[node]) {
      if (port != layers.edges[edge].port) layers.wires.push_back({node, layers.vertexCount()});
      port = layers.edges[edge].port;
      Wire& wire = layers.wires.back();
      while (layers.rowOf[node] + wire.vertexCount + 1 < layers.rowOf[layers.edges[edge].to])
        layers.rowOf.push_back(layers.rowOf[node] + ++wire.vertexCount);
      entries.emplace_back(layers.wires.size() - 1, edge);
    }
  }
  layers.edgesOfWire = {layers.wires.size(), entries};
}

void linkVertices(Layers& layers) {
  std::vector<IndexLists::Entry> links;
  std::vector<int> lastAbove(layers.boxes.size(), -1);
  for (int index = 0; index < std::ssize(layers.wires); ++index) {
    const Wire& wire = layers.wires[index];
    const auto vertexAt = [&](int passed) { return passed == 0 ? wire.node : wire.firstVertex + passed - 1; };
    for (const int edge : layers.edgesOfWire[index]) {
      const int target = layers.edges[edge].to;
      const int source = vertexAt(layers.rowOf[target] - layers.rowOf[wire.node] - 1);
      if (std::exchange(lastAbove[target], source) != source) links.emplace_back(source, target);
    }
    for (int passed = 0; passed < wire.vertexCount; ++passed)
      links.emplace_back(vertexAt(passed), vertexAt(passed + 1));
  }
  layers.below = {layers.rowOf.size(), links};
  for (auto& [upper, lower] : links) std::swap(upper, lower);
  layers.above = {layers.rowOf.size(), links};
}

/// The path through the most boxes; the middle one among equals.
void findSpine(Layers& layers) {
  std::vector<int> boxesAhead(layers.rowOf.size());
  for (int row = layers.rows.size() - 1; row >= 0; --row) {
    for (const int vertex : layers.rows[row]) {
      for (const int next : layers.below[vertex]) boxesAhead[vertex] = std::max(boxesAhead[vertex], boxesAhead[next]);
      boxesAhead[vertex] += !layers.isPassage(vertex);
    }
  }
  std::vector<int> best;
  for (int row = 0; row < layers.rows.size(); ++row) {
    const bool continues = row > 0 && !layers.below[layers.spine.back()].empty();
    best.clear();
    for (const int vertex : continues ? layers.below[layers.spine.back()] : layers.rows[row]) {
      if (!best.empty() && boxesAhead[vertex] > boxesAhead[best.front()]) best.clear();
      if (best.empty() || boxesAhead[vertex] == boxesAhead[best.front()]) best.push_back(vertex);
    }
    layers.spine.push_back(best[(best.size() - 1) / 2]);
  }
}

}  // namespace

Layers makeLayers(const Graph& graph, const Ranking& ranking) {
  Layers layers{.boxes = graph.nodes, .edges = graph.edges, .rowOf = ranking.rows};
  addTags(layers, ranking);
  const int rowCount = closeUpRows(layers.rowOf);
  addWires(layers, ranking);
  linkVertices(layers);
  std::vector<IndexLists::Entry> members;
  members.reserve(layers.rowOf.size());
  for (int vertex = 0; vertex < layers.vertexCount(); ++vertex) members.emplace_back(layers.rowOf[vertex], vertex);
  layers.rows = {static_cast<size_t>(rowCount), members};
  findSpine(layers);
  return layers;
}

}  // namespace flatlens::layout

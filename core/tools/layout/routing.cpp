#include <algorithm>
#include <cmath>
#include <limits>

#include "core/tools/layout/stages.h"

namespace flatlens::layout {
namespace {

// The gap under a row, from the top: every line is vertical beside the labels, may bend, and ends in an arrowhead.
constexpr double labelRoom = 17;
constexpr double leastBendRoom = 12;
constexpr double mostBendRoom = 180;
constexpr double arrowRoom = 7;
constexpr double inputSpacing = 11;
constexpr double cornerRoom = 14;

/// A place on a box's side: first where its line would like to be, then where it is.
struct Port {
  double x;
  int owner;
  auto operator<=>(const Port&) const = default;
};

/// Keeps the ports in their order, apart and on the box. The one nearest the middle moves only if it must.
void spreadPorts(std::vector<Port>& ports, const Box& box, double spacing) {
  std::ranges::sort(ports);
  const double centre = box.centreX(), half = std::max(0.0, box.width / 2 - cornerRoom);
  const int count = static_cast<int>(ports.size());
  if (count == 1) {
    if (std::abs(ports[0].x - centre) > half) ports[0].x = centre;
    return;
  }
  spacing = std::min(spacing, 2 * half / (count - 1));
  const auto anchor =
      std::ranges::min_element(ports, {}, [&](const Port& port) { return std::abs(port.x - centre); }) - ports.begin();
  for (int i = 0; i < count; ++i)
    ports[i].x = std::min(std::max(ports[i].x, centre - half + i * spacing), centre + half - (count - 1 - i) * spacing);
  for (auto i = anchor + 1; i < count; ++i) ports[i].x = std::max(ports[i].x, ports[i - 1].x + spacing);
  for (auto i = anchor - 1; i >= 0; --i) ports[i].x = std::min(ports[i].x, ports[i + 1].x - spacing);
}

class Router {
 public:
  Router(Layers& layers, const std::vector<double>& centres)
      : layers_(layers), centres_(centres), startX_(layers.wires.size()), endX_(layers.edges.size()) {}

  Layout run() && {
    layout_.boxes.reserve(layers_.boxes.size());
    for (size_t box = 0; box < layers_.boxes.size(); ++box)
      layout_.boxes.push_back(
          {centres_[box] - layers_.boxes[box].width / 2, 0, layers_.boxes[box].width, layers_.boxes[box].height});
    placeOutputs();
    placeInputs();
    stackRows();
    layout_.routes.resize(layers_.edges.size());
    for (int wire = 0; wire < std::ssize(layers_.wires); ++wire) traceWire(wire);
    layout_.tags = std::move(layers_.tags);
    return std::move(layout_);
  }

 private:
  int rowsPassed(int edge) const {
    return layers_.rowOf[layers_.edges[edge].to] - layers_.rowOf[layers_.edges[edge].from] - 1;
  }

  double wireX(int wire, int passed) const {
    return passed == 0 ? startX_[wire] : centres_[layers_.wires[wire].firstVertex + passed - 1];
  }

  /// Of the places where the wire goes in the next row, the nearest.
  double headingOf(int index) const {
    const Wire& wire = layers_.wires[index];
    double heading = wire.vertexCount > 0 ? centres_[wire.firstVertex] : std::numeric_limits<double>::infinity();
    for (const int edge : layers_.edgesOfWire[index]) {
      const double x = centres_[layers_.edges[edge].to];
      if (rowsPassed(edge) == 0 && std::abs(x - centres_[wire.node]) < std::abs(heading - centres_[wire.node]))
        heading = x;
    }
    return heading;
  }

  void placeOutputs() {
    std::vector<Port> ports;
    for (int wire = 0; wire < std::ssize(layers_.wires);) {
      const int node = layers_.wires[wire].node;
      for (ports.clear(); wire < std::ssize(layers_.wires) && layers_.wires[wire].node == node; ++wire)
        ports.push_back({headingOf(wire), wire});
      if (ports.size() == 1) ports[0].x = centres_[node];
      spreadPorts(ports, layout_.boxes[node], layers_.boxes[node].portSpacing);
      for (const Port& port : ports) startX_[port.owner] = port.x;
    }
  }

  void placeInputs() {
    std::vector<IndexLists::Entry> entries;
    for (int wire = 0; wire < std::ssize(layers_.wires); ++wire) {
      for (const int edge : layers_.edgesOfWire[wire]) {
        endX_[edge] = wireX(wire, rowsPassed(edge));
        entries.emplace_back(layers_.edges[edge].to, edge);
      }
    }
    const IndexLists incoming(layers_.boxes.size(), entries);
    std::vector<Port> ports;
    for (int node = 0; node < incoming.size(); ++node) {
      if (incoming[node].empty()) continue;
      ports.clear();
      for (const int edge : incoming[node]) ports.push_back({endX_[edge], edge});
      spreadPorts(ports, layout_.boxes[node], inputSpacing);
      for (const Port& port : ports) endX_[port.owner] = port.x;
    }
  }

  /// By row: the furthest that any line moves sideways below it.
  std::vector<double> sidewaysMoves() const {
    std::vector<double> moves(layers_.rows.size());
    for (int wire = 0; wire < std::ssize(layers_.wires); ++wire) {
      const auto note = [&](int passed, double nextX) {
        double& move = moves[layers_.rowOf[layers_.wires[wire].node] + passed];
        move = std::max(move, std::abs(nextX - wireX(wire, passed)));
      };
      for (int passed = 0; passed < layers_.wires[wire].vertexCount; ++passed) note(passed, wireX(wire, passed + 1));
      for (const int edge : layers_.edgesOfWire[wire]) note(rowsPassed(edge), endX_[edge]);
    }
    return moves;
  }

  void stackRows() {
    const std::vector<double> moves = sidewaysMoves();
    std::vector<IndexLists::Entry> members;
    double top = 0, bottom = 0, left = 0, right = 0;
    for (int row = 0; row < layers_.rows.size(); ++row) {
      for (const int vertex : layers_.rows[row]) {
        left = std::min(left, centres_[vertex]);
        right = std::max(right, centres_[vertex]);
        if (layers_.isPassage(vertex)) continue;
        Box& box = layout_.boxes[vertex];
        box.y = top;
        bottom = std::max(bottom, box.bottom());
        left = std::min(left, box.x);
        right = std::max(right, box.right() + layers_.boxes[vertex].overhang);
        members.emplace_back(row, vertex);
      }
      const double bendRoom = std::round(std::min(leastBendRoom + 1.5 * std::sqrt(moves[row]), mostBendRoom));
      bends_.emplace_back(bottom + labelRoom, bottom + labelRoom + bendRoom);
      top = bends_.back().second + arrowRoom;
    }
    layout_.rows = {bends_.size(), members};
    layout_.bounds = {left, 0, right - left, bottom};
  }

  /// The wire's edges come nearest target first, so each continues the trunk of the one before.
  void traceWire(int wire) {
    const int node = layers_.wires[wire].node, firstRow = layers_.rowOf[node];
    const std::span<const int> edges = layers_.edgesOfWire[wire];
    std::vector<Point>& points = layout_.points;
    trunk_.assign({{startX_[wire], layout_.boxes[node].bottom()}});
    int passed = 0;
    for (const int edge : edges) {
      for (; passed < rowsPassed(edge); ++passed) {
        if (wireX(wire, passed + 1) == wireX(wire, passed)) continue;
        trunk_.push_back({wireX(wire, passed), bends_[firstRow + passed].first});
        trunk_.push_back({wireX(wire, passed + 1), bends_[firstRow + passed].second});
      }
      Route& route = layout_.routes[edge];
      route.first = static_cast<int>(points.size());
      route.shared = edge == edges.back() ? 0 : static_cast<int>(trunk_.size());
      points.insert(points.end(), trunk_.begin(), trunk_.end());
      const bool bends = endX_[edge] != trunk_.back().x;
      if (bends || route.shared > 0) points.push_back({trunk_.back().x, bends_[firstRow + passed].first});
      if (bends) points.push_back({endX_[edge], bends_[firstRow + passed].second});
      points.push_back({endX_[edge], layout_.boxes[layers_.edges[edge].to].y});
      route.count = static_cast<int>(points.size()) - route.first;
    }
  }

  Layers& layers_;
  const std::vector<double>& centres_;
  std::vector<double> startX_;                    ///< by wire
  std::vector<double> endX_;                      ///< by edge
  std::vector<std::pair<double, double>> bends_;  ///< by row: between which heights lines bend below it
  std::vector<Point> trunk_;
  Layout layout_;
};

}  // namespace

Layout routeEdges(Layers layers, const std::vector<double>& centres) { return Router(layers, centres).run(); }

}  // namespace flatlens::layout

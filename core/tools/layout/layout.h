#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/tools/layout/index_lists.h"

// Places boxes and the edges between them, top to bottom. It knows nothing of models; docs/internals/layout.md has the
// method.
namespace flatlens::layout {

struct Node {
  float width = 0;
  float height = 0;
  float overhang = 0;      ///< room to keep free on the right, for a label under the node
  float portSpacing = 10;  ///< between its ports, as far as its width allows
};

struct Edge {
  int from = 0;
  int to = 0;
  int port = 0;  ///< edges that leave a node by the same port share a line for as long as they can
};

/// Where edges form a cycle, those into its first node become stubs.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  double mostStubShare = 1.0 / 3;  ///< of the edges; only cycles and the limit on memory go past it
};

struct Point {
  double x = 0;
  double y = 0;
  bool operator==(const Point&) const = default;
};

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  double centreX() const { return x + width / 2; }
  double right() const { return x + width; }
  double bottom() const { return y + height; }
  bool operator==(const Box&) const = default;
};

/// A range of `Layout::points`, running downward. Two points of different x are joined by a curve that leaves and
/// arrives vertically, with both control points at half height.
struct Route {
  int first = 0;
  int count = 0;   ///< none for a stub
  int shared = 0;  ///< its first points lie on a longer route from the same port; it is its own from this one on
};

/// A small box that stands for the far ends of all stubs on one side of a node.
struct StubTag {
  int node = 0;
  bool outgoing = false;
  std::vector<int> edges;
};

/// The longest path runs straight down x = 0, and the first row starts at y = 0.
struct Layout {
  std::vector<Box> boxes;     ///< of the nodes, then of the tags
  std::vector<Route> routes;  ///< of the edges, then between each tag and its node
  std::vector<Point> points;
  std::vector<StubTag> tags;
  IndexLists rows;  ///< boxes with the same top, from left to right; none is empty
  Box bounds;
  int failedPieces = 0;  ///< Graphviz crashed, hung or was missing, so they are arranged plainly

  std::span<const Point> path(int route) const {
    return std::span(points).subspan(routes[route].first, routes[route].count);
  }
  bool isStub(int edge) const { return routes[edge].count == 0; }
};

/// Keeps Graphviz's answers from one layout to the next. Threads may share it.
class PieceCache;
std::shared_ptr<PieceCache> makePieceCache();

struct Settings {
  std::string worker;  ///< by default flatlens-layout, beside this program
  std::chrono::milliseconds pieceDeadline{5000};
  std::shared_ptr<PieceCache> cache = makePieceCache();
};

/// Equal graphs give equal layouts, unless a piece fails. Throws only Cancelled.
Layout layOut(const Graph& graph, const Settings& settings = {}, const Progress& progress = {});

/// The route as a polyline.
std::vector<Point> flatten(std::span<const Point> path);

}  // namespace flatlens::layout

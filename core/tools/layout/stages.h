#pragma once

#include <optional>
#include <vector>

#include "core/tools/layout/layout.h"

// The steps of `layOut`, in order.
namespace flatlens::layout {

struct Ranking {
  std::vector<int> rows;    ///< by node
  std::vector<bool> stubs;  ///< by edge; every other edge runs downward
};

Ranking rankNodes(const Graph& graph);

/// The line that leaves a port. It has one vertex in each row that it passes.
struct Wire {
  int node = 0;
  int firstVertex = 0;
  int vertexCount = 0;
};

/// The graph as rows of vertices, with links only from one row to the next. Vertices are the nodes, then the tags,
/// then the wires' passages.
struct Layers {
  std::vector<Node> boxes;  ///< nodes and tags
  std::vector<Edge> edges;  ///< the graph's, then one for each tag
  std::vector<StubTag> tags;
  std::vector<Wire> wires;  ///< sorted by node
  IndexLists edgesOfWire;
  std::vector<int> rowOf;  ///< by vertex
  IndexLists rows;
  IndexLists above;
  IndexLists below;
  std::vector<int> spine;  ///< by row: the vertex of the path that is kept straight

  int vertexCount() const { return static_cast<int>(rowOf.size()); }
  bool isPassage(int vertex) const { return vertex >= std::ssize(boxes); }
  bool isOnSpine(int vertex) const { return spine[rowOf[vertex]] == vertex; }
  /// With the room that it keeps free on both sides.
  double paddedWidth(int vertex) const { return isPassage(vertex) ? 14 : boxes[vertex].width + 24; }
};

Layers makeLayers(const Graph& graph, const Ranking& ranking);

/// Rows that are arranged together. Its top row is the bottom row of the band before, whose order it keeps.
struct Band {
  int top = 0;
  int bottom = 0;
  int horizon = 0;  ///< the rows down to this one are arranged along with it, and again by the next band
  bool suitsDot = true;
};

/// Leaves out rows that have nothing to arrange.
std::vector<Band> cutBands(const Layers& layers);

/// By vertex: how far right of the spine Graphviz put it.
using Offsets = std::vector<std::optional<float>>;

struct Arrangement {
  Offsets offsets;
  int failedPieces = 0;
};

/// Sorts each of `layers.rows` from left to right.
Arrangement arrangeRows(Layers& layers, const Settings& settings, const Progress& progress);

/// Each vertex's x. Whatever the offsets are, vertices keep their order and their distance.
std::vector<double> placeVertices(const Layers& layers, const Offsets& offsets);

Layout routeEdges(Layers layers, const std::vector<double>& centres);

}  // namespace flatlens::layout

// flatlens-layout: answers requests on standard input (see piece.h) with dot. It is a program of its own because
// Graphviz is not thread-safe, and may exit, crash or hang.
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include <graphviz/gvc.h>
#include <unistd.h>

#include "core/tools/layout/piece.h"

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace flatlens::layout {
namespace {

/// Ends a worker that hangs after flatlens has gone.
constexpr unsigned secondsPerPiece = 60;

/// Graphviz 2.42 takes every string as `char*`, and changes none.
char* text(const char* string) { return const_cast<char*>(string); }

class DotGraph {
 public:
  DotGraph() {
    declare(AGRAPH, "splines", "none");
    declare(AGRAPH, "nodesep", "0.02");
    declare(AGNODE, "shape", "box");
    declare(AGNODE, "label", "");
    declare(AGNODE, "fixedsize", "true");
  }
  DotGraph(const DotGraph&) = delete;
  ~DotGraph() { agclose(graph_); }

  Agraph_t* graph() const { return graph_; }

  Agnode_t* addNode(int width) {
    Agnode_t* node = agnode(graph_, nullptr, 1);
    agxset(node, width_, std::to_string(width / 72.0).data());
    return node;
  }

  void addEdge(Agnode_t* from, Agnode_t* to, int weight, int length = 1) {
    Agedge_t* edge = agedge(graph_, from, to, nullptr, 1);
    agxset(edge, weight_, std::to_string(weight).data());
    if (length != 1) agxset(edge, length_, std::to_string(length).data());
  }

  void keepOrderBelow(Agnode_t* node) { agxset(node, declare(AGNODE, "ordering", ""), text("out")); }

 private:
  Agsym_t* declare(int kind, const char* name, const char* value) {
    return agattr(graph_, kind, text(name), text(value));
  }

  Agraph_t* graph_ = agopen(text("piece"), Agdirected, nullptr);
  Agsym_t* width_ = declare(AGNODE, "width", "0.02");
  Agsym_t* weight_ = declare(AGEDGE, "weight", "1");
  Agsym_t* length_ = declare(AGEDGE, "minlen", "1");
};

struct Piece {
  PieceHeader header;
  std::vector<PieceVertex> vertices;
  std::vector<PieceLink> links;
};

template <typename T>
bool readItems(std::vector<T>& items, int32_t count) {
  items.resize(count);
  return std::fread(items.data(), sizeof(T), items.size(), stdin) == items.size();
}

bool readPiece(Piece& piece) {
  return std::fread(&piece.header, sizeof piece.header, 1, stdin) == 1 &&
         readItems(piece.vertices, piece.header.vertexCount) && readItems(piece.links, piece.header.linkCount);
}

/// The first vertex of each connected part, with the pinned vertices taken as connected.
std::vector<int> firstVerticesOfParts(const Piece& piece) {
  std::vector<int> leader(piece.vertices.size());
  std::iota(leader.begin() + piece.header.pinnedCount, leader.end(), piece.header.pinnedCount);
  const auto find = [&](int vertex) {
    while (leader.at(vertex) != vertex) vertex = leader[vertex] = leader[leader[vertex]];
    return vertex;
  };
  for (const PieceLink& link : piece.links) {
    const int a = find(link.from), b = find(link.to);
    leader[std::max(a, b)] = std::min(a, b);
  }
  std::vector<int> firsts;
  for (int vertex = 0; vertex < std::ssize(leader); ++vertex)
    if (leader[vertex] == vertex) firsts.push_back(vertex);
  return firsts;
}

/// Every link spans one row, so dot finds our rows again once all parts hang from one root.
bool answer(GVC_t* context, const Piece& piece) {
  DotGraph dot;
  std::vector<Agnode_t*> nodes;
  nodes.reserve(piece.vertices.size());
  for (const PieceVertex& vertex : piece.vertices) nodes.push_back(dot.addNode(vertex.width));
  for (const PieceLink& link : piece.links) dot.addEdge(nodes.at(link.from), nodes.at(link.to), link.weight);
  if (piece.header.pinnedCount > 1) {
    Agnode_t* pin = dot.addNode(1);
    dot.keepOrderBelow(pin);
    for (int vertex = 0; vertex < piece.header.pinnedCount; ++vertex) dot.addEdge(pin, nodes.at(vertex), 1);
  }
  if (const std::vector<int> firsts = firstVerticesOfParts(piece); firsts.size() > 1) {
    Agnode_t* root = dot.addNode(1);
    for (const int vertex : firsts) dot.addEdge(root, nodes[vertex], 1, piece.vertices[vertex].row + 1);
  }
  if (gvLayout(context, dot.graph(), "dot") != 0) return false;
  std::vector<int32_t> positions;
  positions.reserve(nodes.size());
  for (Agnode_t* node : nodes) positions.push_back(static_cast<int32_t>(std::lround(ND_coord(node).x)));
  gvFreeLayout(context, dot.graph());
  std::fwrite(positions.data(), sizeof(int32_t), positions.size(), stdout);
  return std::fflush(stdout) == 0;
}

int serve() {
  // Naming the one plugin spares loading all others, and the fonts.
  const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}};
  GVC_t* context = gvContextPlugins(plugins, 0);
  agseterr(AGMAX);
  for (Piece piece; readPiece(piece); alarm(0)) {
    alarm(secondsPerPiece);
    if (!answer(context, piece)) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace flatlens::layout

int main() { return flatlens::layout::serve(); }

#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include <QRectF>

#include "core/tools/layout/layout.h"
#include "views/graph/card.h"

namespace flatlens {

using GroupPaths = std::set<std::string>;

struct SceneOptions {
  bool foldConstants = true;
  std::optional<GroupPaths> collapsed = GroupPaths();  ///< without a value, `groupsCollapsedAtFirst`
};

struct SceneNode {
  enum class Kind : uint8_t { Operator, Input, Output, Group };

  Kind kind = Kind::Operator;
  Category category = Category::Custom;
  int id = 0;  ///< of the operator or tensor, or the group's index

  bool isPill() const { return kind == Kind::Input || kind == Kind::Output; }
};

/// One subgraph, laid out. It is immutable, and holds little text: cards are written when they come into view.
/// Boxes are the nodes and then the stubs' tags, as in the layout.
struct Scene {
  /// Routes are indexed by strips of this height.
  static constexpr double stripHeight = 512;

  Dataflow flow;
  NameGroups groups;
  GroupPaths collapsed;

  std::vector<SceneNode> nodes;
  std::vector<int> nodeOfOperator;           ///< by id: its card, or the card that it is folded or collapsed into
  std::unordered_map<int, int> nodeOfInput;  ///< by tensor id
  std::unordered_map<int, int> nodeOfOutput;
  IndexLists operatorsOfNode;                ///< ids; an operator's own comes before those folded into it
  std::unordered_map<int, Card> groupCards;  ///< by node

  /// One for each route; a port is the id of a tensor. The first `edgeCount` join nodes, the rest a node and a tag.
  std::vector<layout::Edge> edges;
  int edgeCount = 0;
  IndexLists incoming;  ///< by box
  IndexLists outgoing;
  layout::Layout layout;
  IndexLists routesInStrip;  ///< by the part that a route does not share

  int nodeCount() const { return static_cast<int>(nodes.size()); }
  /// Null for a node.
  const layout::StubTag* tag(int box) const { return box < nodeCount() ? nullptr : &layout.tags[box - nodeCount()]; }
  /// -1 for an id that names nothing.
  int nodeOf(OperatorId op) const {
    return static_cast<size_t>(op.value) < nodeOfOperator.size() ? nodeOfOperator[op.value] : -1;
  }
  TensorId tensorOf(int edge) const { return TensorId(edges[edge].port); }
  /// The part of a route that it does not share with its trunk.
  std::span<const layout::Point> ownPath(int route) const {
    return layout.path(route).subspan(layout.routes[route].shared);
  }
  int stripAt(double y) const {
    return static_cast<int>(std::clamp<double>(y / stripHeight, 0, routesInStrip.size() - 1));
  }
  QRectF rect(int box) const { return toRect(layout.boxes[box]); }
  QRectF bounds() const { return toRect(layout.bounds); }
  /// For an operator or a group.
  Card card(int node) const;

  static QRectF toRect(const layout::Box& box) { return {box.x, box.y, box.width, box.height}; }
};

using ScenePtr = std::shared_ptr<const Scene>;

/// It needs a QGuiApplication for its fonts, but may run on any thread. It takes damaged models too.
ScenePtr buildScene(ModelPtr model, SubgraphId subgraph, const SceneOptions& options = {},
                    const layout::Settings& settings = {}, const Progress& progress = {});

/// None for a graph that is small enough to take in; otherwise the largest groups that are.
GroupPaths groupsCollapsedAtFirst(const NameGroups& groups);

}  // namespace flatlens

#pragma once

#include "views/graph/group_rails.h"
#include "views/graph/minimap.h"

namespace flatlens {

/// What a GraphView shows: the state that its interface and its input handlers share.
class Canvas {
 public:
  explicit Canvas(GraphView& owner) : view(owner) {}

  GraphView& view;
  ScenePtr scene;  ///< null until the first layout is done
  Camera camera;
  bool isAtOpening = true;  ///< nobody has moved the camera yet
  Minimap minimap;
  GroupRails rails;
  bool showsLegend = false;
  QString notice;
  std::function<void()> onNoticeClicked;

  SceneHit hover;
  int hoveredRail = -1;

  // After changing these, call `restyle`.
  std::vector<EntityRef> selection;
  std::vector<EntityRef> searchHits;
  Flow flow = Flow::None;
  GraphMarks marks;

  // After changing this, call `recolour`.
  Colouring colouring;

  const GraphTheme& theme() const { return GraphTheme::of(view.palette()); }
  void setScene(ScenePtr next);
  void restyle();
  void recolour();
  void moveTo(const GraphViewport& viewport);
  void resize(QSizeF size);
  /// As the user's own doing.
  void select(const std::vector<EntityRef>& entities);
  /// Selects the node and brings it into view.
  void goTo(int node);
  bool isSelected(int node) const { return emphasis().ofNode(node) & Emphasis::Selected; }
  /// Nothing under the minimap or a rail.
  SceneHit hitAt(QPointF position) const;
  EntityRef entityOf(const SceneHit& hit) const;
  void paint(QPainter& painter);

 private:
  const Emphasis& emphasis() const;

  mutable std::optional<Emphasis> emphasis_;
  std::optional<NodeColours> colours_;
  TextBatch texts_;
};

}  // namespace flatlens

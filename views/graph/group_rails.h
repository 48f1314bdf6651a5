#pragma once

#include <QPainter>

#include "views/graph/camera.h"
#include "views/graph/graph_theme.h"

namespace flatlens {

/// Brackets along the canvas's left edge that name the expanded groups beside them, as an editor's margin marks the
/// blocks that fold. A group has none if it shares its rows with much else, or is nearly the whole graph.
class GroupRails {
 public:
  GroupRails() = default;
  explicit GroupRails(const Scene& scene);

  /// A group's index, or -1.
  int groupAt(QPointF position, const Camera& camera) const;
  void paint(QPainter& painter, const Scene& scene, const Camera& camera, const GraphTheme& theme,
             int hoveredGroup) const;

 private:
  struct Rail {
    double top;
    double bottom;
    int group;
  };
  struct ShownRail {
    QRectF rect;
    int group;
  };

  std::vector<ShownRail> shown(const Camera& camera) const;

  /// The outermost groups first. A lane's rails run from the top down, and do not overlap.
  std::array<std::vector<Rail>, 4> lanes_;
};

}  // namespace flatlens

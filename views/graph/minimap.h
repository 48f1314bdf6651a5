#pragma once

#include <QPixmap>

#include "views/graph/camera.h"
#include "views/graph/graph_painter.h"

namespace flatlens {

/// The whole graph in a corner, with the part in view. A long graph is squeezed, so that it keeps some width.
class Minimap {
 public:
  bool isEnabled = true;

  /// In the widget; null while it is not needed.
  QRectF panel(const Scene& scene, const Camera& camera) const;
  QPointF placeAt(QPointF position, const Scene& scene, const Camera& camera) const;
  void paint(QPainter& painter, const Drawing& drawing, const Camera& camera);
  /// Call it when anything in the drawing changes.
  void invalidate() { picture_ = {}; }

 private:
  QPixmap picture_;
};

}  // namespace flatlens

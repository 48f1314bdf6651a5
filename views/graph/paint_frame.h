#pragma once

#include <cmath>

#include "views/graph/graph_painter.h"

namespace flatlens {

/// What the painters of edges, cards and marks share. The painter is scaled by the zoom, and has its origin at the
/// top left of `area`: scene coordinates are too large for it.
struct PaintFrame {
  QPainter& painter;
  const Drawing& drawing;
  TextBatch& texts;
  QRectF area;
  double zoom;
  double pixel;    ///< a pixel of the device, in the scene's units
  bool isCrowded;  ///< so much is in view that rounding and shadows would cost the frame rate

  /// Scene coordinates become the painter's, on a boundary between pixels.
  double x(double sceneX) const { return (std::round(sceneX / pixel) - std::round(area.left() / pixel)) * pixel; }
  double y(double sceneY) const { return (std::round(sceneY / pixel) - std::round(area.top() / pixel)) * pixel; }
  QPointF map(QPointF place) const { return {x(place.x()), y(place.y())}; }
  QRectF map(const QRectF& rect) const { return {map(rect.topLeft()), map(rect.bottomRight())}; }
  /// The whole number of pixels that is nearest to `width`.
  double stroke(double width) const { return std::max(1.0, std::round(width / pixel)) * pixel; }
  bool showsRows() const { return zoom >= leastZoomOfRows; }

  void fillRounded(const QRectF& rect, double radius, const QColor& colour) const;
};

void paintEdges(const PaintFrame& frame, std::span<const int> routes);
void paintEdgeLabels(const PaintFrame& frame, int node);
void paintBox(const PaintFrame& frame, int box);
/// Rings go under a box, badges over it.
void paintRings(const PaintFrame& frame, int node);
void paintBadges(const PaintFrame& frame, int node);

}  // namespace flatlens

#pragma once

#include "views/graph/graph_view.h"
#include "views/graph/scene.h"

namespace flatlens {

/// Which part of a scene a widget shows, and which part it would show after a move.
struct Camera {
  static constexpr double mostZoom = 4;

  GraphViewport viewport;
  QSizeF size;  ///< of the widget

  QPointF toScene(QPointF position) const { return viewport.centre + (position - middle()) / viewport.zoom; }
  QPointF toWidget(QPointF place) const { return middle() + (place - viewport.centre) * viewport.zoom; }
  QRectF toWidget(const QRectF& rect) const { return {toWidget(rect.topLeft()), toWidget(rect.bottomRight())}; }
  QRectF area() const { return {toScene({}), size / viewport.zoom}; }

  /// All of a small graph; the top of a larger one, at a zoom for reading.
  GraphViewport opening(const Scene& scene) const;
  GraphViewport fitting(const QRectF& rect, double highestZoom) const;
  /// What is under `position` stays there.
  GraphViewport zoomedAt(QPointF position, double zoom, const Scene& scene) const;
  /// It does not move when `rect` is in plain view.
  GraphViewport revealing(const QRectF& rect) const;
  /// The nearest viewport that shows some of the scene.
  GraphViewport confined(GraphViewport wanted, const Scene& scene) const;
  /// Follows what is in view from one layout to the next. A group whose card is in view in either keeps its place.
  GraphViewport carriedOver(const Scene& before, const Scene& after, const std::string& toggledGroup) const;

 private:
  QPointF middle() const { return {size.width() / 2, size.height() / 2}; }
  double leastZoom(const Scene& scene) const { return std::min(0.25, fitting(scene.bounds(), 1).zoom); }
};

}  // namespace flatlens

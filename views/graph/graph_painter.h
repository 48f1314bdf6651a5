#pragma once

#include <QPainter>

#include "views/graph/emphasis.h"
#include "views/graph/graph_text.h"
#include "views/graph/node_colours.h"
#include "views/graph/scene_queries.h"

// The one painter of the window and of exports.
namespace flatlens {

/// A scene and all that decides how it looks.
struct Drawing {
  const Scene& scene;
  const GraphTheme& theme;
  const NodeColours& colours;
  const Emphasis& emphasis;
  std::function<QString(TensorId)> edgeNote;
  SceneHit hover;
  bool isForExport = false;  ///< looks come before speed
};

/// Below these zooms, cards lose their rows and edges their labels; then cards are blocks without text.
inline constexpr double leastZoomOfRows = 0.5;
inline constexpr double leastZoomOfTitles = 0.3;

/// Paints `area` of the scene, magnified by `zoom`, from the painter's origin on. It paints no background.
/// A caller keeps `texts` from frame to frame.
void paintGraph(QPainter& painter, const Drawing& drawing, const QRectF& area, double zoom, TextBatch& texts);

/// Paints `area` into `target` as blocks and hairlines, in a time that does not grow with the graph.
void paintOverview(QPainter& painter, const Drawing& drawing, const QRectF& area, const QRectF& target);
/// Paints a sign at each node that stands out, large enough to see at any scale.
void paintBeacons(QPainter& painter, const Drawing& drawing, const QRectF& area, const QRectF& target);

/// `colour`, faded as a node with these flags is.
QColor faded(const QColor& colour, int flags, const GraphTheme& theme);
QColor severityColour(MarkSeverity severity, const GraphTheme& theme);

}  // namespace flatlens

#include "views/graph/graph_painter.h"

#include "views/graph/paint_frame.h"

namespace flatlens {

void PaintFrame::fillRounded(const QRectF& rect, double radius, const QColor& colour) const {
  if (isCrowded) return painter.fillRect(rect, colour);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawRoundedRect(rect, radius, radius);
}

QColor faded(const QColor& colour, int flags, const GraphTheme& theme) {
  if (flags & Emphasis::OutOfFlow) return blend(colour, theme.canvas, 0.78);
  return flags & Emphasis::NotRun ? blend(colour, theme.canvas, 0.42) : colour;
}

QColor severityColour(MarkSeverity severity, const GraphTheme& theme) {
  return severity == MarkSeverity::Error ? theme.error : theme.warning;
}

void paintGraph(QPainter& painter, const Drawing& drawing, const QRectF& area, double zoom, TextBatch& texts) {
  constexpr size_t crowd = 160;
  if (zoom < leastZoomOfTitles) {
    paintOverview(painter, drawing, area, {QPointF(), area.size() * zoom});
    paintBeacons(painter, drawing, area, {QPointF(), area.size() * zoom});
    return;
  }
  const Scene& scene = drawing.scene;
  // Labels and badges reach beyond their boxes.
  const std::vector<int> boxes = boxesIn(scene, area.adjusted(-200, -40, 30, 20));
  const PaintFrame frame{painter,
                         drawing,
                         texts,
                         area,
                         zoom,
                         1 / (zoom * painter.device()->devicePixelRatio()),
                         !drawing.isForExport && boxes.size() > crowd};
  painter.save();
  painter.scale(zoom, zoom);
  painter.setRenderHint(QPainter::Antialiasing, !frame.isCrowded);
  for (const int box : boxes) paintRings(frame, box);
  paintEdges(frame, routesIn(scene, area.adjusted(-8, -8, 8, 8)));
  painter.setRenderHint(QPainter::Antialiasing, !frame.isCrowded);
  for (const int box : boxes) paintBox(frame, box);
  texts.flush(painter);
  for (const int box : boxes) {
    if (scene.tag(box)) continue;
    if (frame.showsRows()) paintEdgeLabels(frame, box);
    paintBadges(frame, box);
  }
  texts.flush(painter);
  painter.restore();
}

}  // namespace flatlens

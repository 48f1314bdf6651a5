#include "views/graph/paint_frame.h"

// Each mark has a shape or a place of its own as well as a colour.
namespace flatlens {
namespace {

constexpr double badgeRadius = 8;

/// Black or white, whichever can be read on it.
QColor inkOn(const QColor& colour) { return qGray(colour.rgb()) > 160 ? QColor(0x1b1e24) : QColor(Qt::white); }

void setBadgeColour(const PaintFrame& frame, const QColor& colour) {
  frame.painter.setRenderHint(QPainter::Antialiasing);
  frame.painter.setPen(QPen(frame.drawing.theme.canvas, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  frame.painter.setBrush(colour);
}

void paintProblem(const PaintFrame& frame, QPointF centre, MarkSeverity severity) {
  const QColor colour = severityColour(severity, frame.drawing.theme);
  setBadgeColour(frame, colour);
  if (severity == MarkSeverity::Warning)
    frame.painter.drawPolygon(QPolygonF({{0, -11}, {10.5, 7}, {-10.5, 7}}).translated(centre));
  else
    frame.painter.drawEllipse(centre, badgeRadius, badgeRadius);

  frame.texts.addCentred(centre - QPointF(0, severity == MarkSeverity::Error ? 0.7 : 0),
                         severity == MarkSeverity::Error ? "×" : "!", TextStyle::Title, inkOn(colour));
}

}  // namespace

void paintRings(const PaintFrame& frame, int node) {
  const Drawing& drawing = frame.drawing;
  const int flags = drawing.emphasis.ofNode(node);
  if (!(flags & (Emphasis::Selected | Emphasis::Hit | Emphasis::Current | Emphasis::Tinted))) return;
  const QRectF rect = frame.map(drawing.scene.rect(node));
  const double radius = drawing.scene.nodes[node].isPill() ? rect.height() / 2 : 6;
  std::vector<std::pair<double, QColor>> rings;
  const auto add = [&](double width, const QColor& colour) {
    rings.emplace_back((rings.empty() ? 0 : rings.back().first) + frame.stroke(width / std::min(1.0, frame.zoom * 1.4)),
                       colour);
  };
  if (flags & (Emphasis::Selected | Emphasis::Current | Emphasis::Tinted)) add(1.2, drawing.theme.canvas);
  if (flags & Emphasis::Current) add(3, drawing.theme.current);
  if (flags & Emphasis::Selected) add(2, drawing.theme.accent);
  if (flags & Emphasis::Tinted) add(2, drawing.emphasis.tint(node).colour);
  if (flags & Emphasis::Hit) add(4, blend(drawing.theme.canvas, drawing.theme.hit, 0.75));
  std::ranges::reverse(rings);
  for (const auto& [reach, colour] : rings)
    frame.fillRounded(rect.adjusted(-reach, -reach, reach, reach), radius + reach, colour);
}

void paintBadges(const PaintFrame& frame, int node) {
  const Drawing& drawing = frame.drawing;
  const GraphTheme& theme = drawing.theme;
  const int flags = drawing.emphasis.ofNode(node);
  const QRectF rect = frame.map(drawing.scene.rect(node));
  const QPointF leftOfHeader(rect.left(), rect.top() + Card::headerHeight / 2);
  if (const NodeColours& colours = drawing.colours;
      frame.showsRows() && !colours.values.empty() && colours.values[node] > 0) {
    const std::string text = elidedToWidth(colours.format(colours.values[node]).toStdString(), TextStyle::Small, 90);
    const QPointF end(rect.right() - (flags & Emphasis::Problem ? 12 : 2), rect.top() - 7);
    const double width = textWidth(text, TextStyle::Small);
    frame.fillRounded({end.x() - width - 2, end.y() - 6, width + 4, 12}, 2, theme.canvas);
    frame.texts.addRightAligned(end, text, TextStyle::Small, faded(theme.text, flags, theme));
  }
  if (flags & Emphasis::Current) {
    setBadgeColour(frame, theme.current);
    frame.painter.drawPolygon(QPolygonF({{-25, -9}, {-9, 0}, {-25, 9}}).translated(leftOfHeader));
  }
  if (flags & Emphasis::Breakpoint) {
    setBadgeColour(frame, theme.error);
    frame.painter.drawEllipse(leftOfHeader - QPointF(1, 0), 6.5, 6.5);
  }
  if (flags & Emphasis::Problem) paintProblem(frame, rect.topRight(), drawing.emphasis.problem(node));
  if (flags & Emphasis::Tinted) {
    const OperatorTint& tint = drawing.emphasis.tint(node);
    const QPointF centre = rect.topLeft() - QPointF(2, 2);
    setBadgeColour(frame, tint.colour);
    frame.painter.drawRoundedRect(QRectF(centre, centre).adjusted(-badgeRadius, -badgeRadius, badgeRadius, badgeRadius),
                                  4, 4);
    const QString symbol = tint.symbol.left(2);
    const double width = QFontMetricsF(graphFont(TextStyle::Title)).horizontalAdvance(symbol);
    frame.texts.add(centre - QPointF(width / 2, 0.7), symbol.toStdString(), TextStyle::Title, inkOn(tint.colour));
  }
}

}  // namespace flatlens

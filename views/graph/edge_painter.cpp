#include <QPainterPath>

#include "views/graph/paint_frame.h"

namespace flatlens {
namespace {

constexpr double arrowLength = 6;

struct EdgeStyle {
  QColor colour;
  double width = 1;
  bool standsOut = false;
};

EdgeStyle styleOf(const Drawing& drawing, int route) {
  const layout::Edge& edge = drawing.scene.edges[route];
  const GraphTheme& theme = drawing.theme;
  const int tensor = drawing.emphasis.ofTensor(TensorId(edge.port));
  const int from = drawing.emphasis.ofNode(edge.from), to = drawing.emphasis.ofNode(edge.to);
  if (tensor & Emphasis::Selected) return {theme.accent, 2.2, true};
  if (tensor & Emphasis::Hit) return {theme.hit, 2.2, true};
  if (drawing.hover.route >= 0 && drawing.scene.edges[drawing.hover.route].port == edge.port)
    return {theme.text, 1.6, true};
  if (((from | to) & (Emphasis::Selected | Emphasis::OutOfFlow)) == Emphasis::Selected)
    return {theme.accent, 1.1, true};
  return {faded(theme.edge, (from & Emphasis::NotRun) | ((from | to) & Emphasis::OutOfFlow), theme), 1.1};
}

class EdgePainter {
 public:
  EdgePainter(const PaintFrame& frame, bool usesHairlines) : frame_(frame), usesHairlines_(usesHairlines) {}

  /// From point `first` on.
  void paint(int route, int first, const EdgeStyle& style) {
    QPainter& painter = frame_.painter;
    const double width = frame_.stroke(style.width);
    // A line of an odd number of pixels is sharp when it runs through their middles.
    const double shift = std::lround(width / frame_.pixel) % 2 * frame_.pixel / 2;
    const std::span<const layout::Point> path = frame_.drawing.scene.layout.path(route);
    const bool hasArrow = frame_.showsRows() && !frame_.drawing.scene.tag(frame_.drawing.scene.edges[route].to);
    const double top = frame_.area.top() - 8,
                 bottom = std::min(frame_.area.bottom() + 8, path.back().y - (hasArrow ? arrowLength - 1 : 0));
    for (size_t i = first + 1; i < path.size() && path[i - 1].y < bottom; ++i) {
      const layout::Point from = path[i - 1], to = path[i];
      if (to.y < top || std::max(from.x, to.x) < frame_.area.left() - 8 ||
          std::min(from.x, to.x) > frame_.area.right() + 8)
        continue;
      const double x = frame_.x(from.x) + shift;
      if (from.x == to.x) {
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.fillRect(QRectF(QPointF(x - width / 2, frame_.y(std::max(from.y, top))),
                                QPointF(x + width / 2, frame_.y(std::min(to.y, bottom)))),
                         style.colour);
        continue;
      }
      const QPointF start(x, frame_.y(from.y)), end(frame_.x(to.x) + shift, frame_.y(to.y));
      const double middle = (start.y() + end.y()) / 2;
      curve_.clear();
      curve_.moveTo(start);
      curve_.cubicTo({start.x(), middle}, {end.x(), middle}, end);
      painter.setRenderHint(QPainter::Antialiasing);
      painter.strokePath(curve_, QPen(style.colour, usesHairlines_ ? 0 : width, Qt::SolidLine, Qt::FlatCap));
    }
    if (hasArrow && frame_.area.adjusted(-8, -8, 8, 8).contains(path.back().x, path.back().y)) {
      const QPointF tip(frame_.x(path.back().x) + shift, frame_.y(path.back().y));
      const double half = 2.3 + width * 0.7;
      const std::array corners{tip, tip + QPointF(-half, -arrowLength), tip + QPointF(half, -arrowLength)};
      painter.setRenderHint(QPainter::Antialiasing);
      painter.setPen(Qt::NoPen);
      painter.setBrush(style.colour);
      painter.drawConvexPolygon(corners.data(), corners.size());
    }
  }

 private:
  const PaintFrame& frame_;
  bool usesHairlines_;
  QPainterPath curve_;
};

/// Wide curves cost ten times what hairlines do, by their length in view.
bool hasTimeForWideCurves(const PaintFrame& frame, std::span<const int> routes) {
  constexpr double mostPixels = 24000, pixelsPerCurve = 60;
  double pixels = 0;
  for (const int route : routes) {
    const std::span<const layout::Point> own = frame.drawing.scene.ownPath(route);
    for (size_t i = 1; i < own.size(); ++i)
      if (own[i].x != own[i - 1].x && own[i].y > frame.area.top() && own[i - 1].y < frame.area.bottom())
        pixels += pixelsPerCurve + std::min(std::abs(own[i].x - own[i - 1].x), frame.area.width()) * frame.zoom;
  }
  return frame.drawing.isForExport || pixels <= mostPixels;
}

/// Of each port, the deepest branch in the strongest style, unless that is the trunk. The trunk above it shares it.
std::vector<int> dominantBranches(const Drawing& drawing, int node) {
  const Scene& scene = drawing.scene;
  std::map<int, std::tuple<int, double, bool, int>> bestOfPort;
  for (const int edge : scene.outgoing[node]) {
    if (scene.layout.isStub(edge)) continue;
    const int flags = drawing.emphasis.ofNode(scene.edges[edge].to);
    const int strength = flags & Emphasis::OutOfFlow ? 1 : 2 + (flags & Emphasis::Selected);
    auto& best = bestOfPort[scene.edges[edge].port];
    best = std::max(best, {strength, scene.layout.path(edge).back().y, scene.layout.routes[edge].shared == 0, edge});
  }
  std::vector<int> branches;
  for (const auto& [port, best] : bestOfPort)
    if (!std::get<bool>(best)) branches.push_back(std::get<3>(best));
  return branches;
}

}  // namespace

void paintEdges(const PaintFrame& frame, std::span<const int> routes) {
  const Drawing& drawing = frame.drawing;
  const Scene& scene = drawing.scene;
  EdgePainter painter(frame, !hasTimeForWideCurves(frame, routes));
  std::vector<int> prominent;
  std::set<int> forks;
  for (const int route : routes) {
    if (const EdgeStyle style = styleOf(drawing, route); style.standsOut)
      prominent.push_back(route);
    else
      painter.paint(route, scene.layout.routes[route].shared, style);
    if (scene.outgoing[scene.edges[route].from].size() > 1) forks.insert(scene.edges[route].from);
  }
  for (const int node : forks)
    for (const int branch : dominantBranches(drawing, node)) painter.paint(branch, 0, styleOf(drawing, branch));
  for (const int route : prominent) painter.paint(route, scene.layout.routes[route].shared, styleOf(drawing, route));
}

void paintEdgeLabels(const PaintFrame& frame, int node) {
  const Drawing& drawing = frame.drawing;
  const GraphTheme& theme = drawing.theme;
  const int flags = drawing.emphasis.ofNode(node);
  for (const PortLabel& label : portLabels(drawing.scene, node)) {
    QPointF start = frame.map(label.start);
    const QStringList note =
        drawing.edgeNote ? drawing.edgeNote(label.tensor).split('\n', Qt::SkipEmptyParts) : QStringList();
    if (note.isEmpty()) {
      const bool isSelected = drawing.emphasis.ofTensor(label.tensor) & Emphasis::Selected;
      frame.texts.add(start, label.text, TextStyle::Small,
                      isSelected ? theme.accent : faded(theme.edgeText, flags, theme));
      continue;
    }
    start += QPointF(2, 1);
    for (const QString& line : note.mid(0, 2)) {
      const std::string text = elidedToWidth(line.toStdString(), TextStyle::Small, 200);
      const QRectF plate(start - QPointF(3, 7), QSizeF(textWidth(text, TextStyle::Small) + 6, 14));
      frame.fillRounded(plate, 3, blend(theme.canvas, theme.accent, flags & Emphasis::OutOfFlow ? 0.04 : 0.14));
      frame.texts.add(start, text, TextStyle::Small, faded(theme.text, flags & Emphasis::OutOfFlow, theme));
      start.ry() += 13;
    }
  }
}

}  // namespace flatlens

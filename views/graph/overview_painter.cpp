#include "views/graph/graph_painter.h"

namespace flatlens {
namespace {

/// From the scene to the painter, with a scale for each axis.
struct Projection {
  QRectF area;
  QRectF target;
  double scaleX = target.width() / area.width();
  double scaleY = target.height() / area.height();

  QPointF operator()(double x, double y) const {
    return {target.left() + (x - area.left()) * scaleX, target.top() + (y - area.top()) * scaleY};
  }

  QRectF operator()(const layout::Box& box, QSizeF least) const {
    const QSizeF size = QSizeF(box.width * scaleX, box.height * scaleY).expandedTo(least);
    return {(*this)(box.centreX(), box.y + box.height / 2) - QPointF(size.width() / 2, size.height() / 2), size};
  }
};

void paintHairlines(QPainter& painter, const Drawing& drawing, const Projection& project) {
  constexpr int mostRoutes = 12000;
  constexpr size_t mostSmoothRoutes = 700;
  const Scene& scene = drawing.scene;
  if (scene.routesInStrip.itemCount(scene.stripAt(project.area.top()), scene.stripAt(project.area.bottom())) >
      mostRoutes)
    return;
  const std::vector<int> routes = routesIn(scene, project.area);
  const bool isSmooth = routes.size() <= mostSmoothRoutes;
  std::array<QList<QLineF>, 3> lines;  // faded, plain, selected
  for (const int route : routes) {
    const layout::Edge& edge = scene.edges[route];
    const bool isFaded = (drawing.emphasis.ofNode(edge.from) | drawing.emphasis.ofNode(edge.to)) & Emphasis::OutOfFlow;
    QList<QLineF>& batch = lines[drawing.emphasis.ofTensor(TensorId(edge.port)) & Emphasis::Selected ? 2 : !isFaded];
    std::span<const layout::Point> path = scene.ownPath(route);
    const std::vector<layout::Point> curved = isSmooth ? layout::flatten(path) : std::vector<layout::Point>();
    if (isSmooth) path = curved;
    for (size_t i = 1; i < path.size() && path[i - 1].y <= project.area.bottom(); ++i)
      if (path[i].y >= project.area.top())
        batch.emplace_back(project(path[i - 1].x, path[i - 1].y), project(path[i].x, path[i].y));
  }
  const GraphTheme& theme = drawing.theme;
  const std::array colours{faded(theme.edge, Emphasis::OutOfFlow, theme),
                           blend(theme.edge, theme.canvas, isSmooth ? 0.1 : 0.45), theme.accent};
  painter.setRenderHint(QPainter::Antialiasing, isSmooth);
  for (size_t style = 0; style < lines.size(); ++style) {
    painter.setPen(QPen(colours[style], 0));
    painter.drawLines(lines[style]);
  }
}

}  // namespace

void paintOverview(QPainter& painter, const Drawing& drawing, const QRectF& area, const QRectF& target) {
  const Scene& scene = drawing.scene;
  const Projection project{area, target};
  painter.save();
  paintHairlines(painter, drawing, project);
  painter.setRenderHint(QPainter::Antialiasing, false);
  // Where rows or boxes fall on the same pixel, one stands for all.
  const IndexRange rows = rowsIn(scene, area);
  const double height = scene.layout.bounds.height * project.scaleY;
  const int stride = std::max(1, static_cast<int>(scene.layout.rows.size() / std::max(1.0, height)));
  const QSizeF least(stride > 1 ? 3 : 2, stride > 1 ? 2 : 1);
  for (int group = rows.begin / stride; group * stride < rows.end; ++group) {
    // A fixed step could fall on the same row of every repeated block.
    const int row = std::min<int>(group * stride + qHash(group) % stride, scene.layout.rows.size() - 1);
    double covered = target.left() - 1;
    for (const int box : scene.layout.rows[row]) {
      if (scene.tag(box)) continue;
      const QRectF block = project(scene.layout.boxes[box], least);
      if (block.left() > target.right()) break;
      if (block.right() < covered + 1) continue;
      covered = block.right();
      const QColor colour = scene.nodes[box].isPill() ? blend(drawing.theme.pill, drawing.theme.edge, 0.5)
                                                      : QColor(drawing.colours.colours[box]);
      painter.fillRect(block, faded(colour, drawing.emphasis.ofNode(box), drawing.theme));
    }
  }
  painter.restore();
}

void paintBeacons(QPainter& painter, const Drawing& drawing, const QRectF& area, const QRectF& target) {
  constexpr int cell = 5;
  const Projection project{area, target};
  const GraphTheme& theme = drawing.theme;
  const auto colourOf = [&](int node, Emphasis::Flag flag) {
    if (flag == Emphasis::Tinted) return drawing.emphasis.tint(node).colour;
    if (flag == Emphasis::Problem) return severityColour(drawing.emphasis.problem(node), theme);
    if (flag == Emphasis::Hit || flag == Emphasis::Selected) return flag == Emphasis::Hit ? theme.hit : theme.accent;
    return flag == Emphasis::Current ? theme.current : theme.error;
  };
  // One sign of each kind for a few pixels is as much as can be seen.
  const int columns = static_cast<int>(target.width()) / cell + 1;
  std::vector<uint8_t> shown(static_cast<size_t>(columns) * (static_cast<int>(target.height()) / cell + 1));
  std::vector<Emphasis::Beacon> signs;
  for (const auto [node, flags] : drawing.emphasis.beacons()) {
    const layout::Box& box = drawing.scene.layout.boxes[node];
    const double x = box.centreX() - area.left(), y = box.y + box.height / 2 - area.top();
    if (x < 0 || y < 0 || x >= area.width() || y >= area.height()) continue;
    uint8_t& seen =
        shown[static_cast<int>(y * project.scaleY) / cell * columns + static_cast<int>(x * project.scaleX) / cell];
    if (flags & ~seen) signs.push_back({node, flags & ~seen});
    seen |= flags;
  }
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing, false);
  for (const Emphasis::Flag flag : {Emphasis::Hit, Emphasis::Tinted, Emphasis::Problem, Emphasis::Selected,
                                    Emphasis::Breakpoint, Emphasis::Current}) {
    for (const auto [node, flags] : signs) {
      if (!(flags & flag)) continue;
      const QRectF block = project(drawing.scene.layout.boxes[node], {5, 3}).adjusted(-1.5, -1.5, 1.5, 1.5);
      const QPointF left(block.left(), block.center().y());
      painter.setPen(Qt::NoPen);
      painter.setBrush(colourOf(node, flag));
      painter.setRenderHint(QPainter::Antialiasing, flag == Emphasis::Breakpoint || flag == Emphasis::Current);
      if (flag != Emphasis::Breakpoint) painter.fillRect(block, painter.brush());
      if (flag == Emphasis::Breakpoint) painter.drawEllipse(left, 3.5, 3.5);
      if (flag == Emphasis::Current) painter.drawPolygon(QPolygonF({{-11, -5}, {-2, 0}, {-11, 5}}).translated(left));
    }
  }
  painter.restore();
}

}  // namespace flatlens

#include "views/graph/camera.h"

#include "views/graph/scene_queries.h"

namespace flatlens {
namespace {

/// In the widget's units.
constexpr double viewMargin = 32;

}  // namespace

GraphViewport Camera::opening(const Scene& scene) const {
  constexpr double leastReadableZoom = 0.8;
  const QRectF bounds = scene.bounds();
  if (const GraphViewport all = fitting(bounds, 1); all.zoom >= leastReadableZoom) return all;
  // The spine goes in the middle, or as near as lets the graph's whole width show.
  const double reach = size.width() / 2 - viewMargin;
  const double x =
      bounds.width() <= 2 * reach ? std::min(std::max(0.0, bounds.right() - reach), bounds.left() + reach) : 0;
  return {{x, std::min(bounds.center().y(), size.height() / 2 - viewMargin)}, 1};
}

GraphViewport Camera::fitting(const QRectF& rect, double highestZoom) const {
  const QSizeF room = (size - 2 * QSizeF(viewMargin, viewMargin)).expandedTo({16, 16}),
               needed = rect.size().expandedTo({1, 1});
  return {rect.center(), std::min({highestZoom, room.width() / needed.width(), room.height() / needed.height()})};
}

GraphViewport Camera::zoomedAt(QPointF position, double zoom, const Scene& scene) const {
  zoom = std::clamp(zoom, leastZoom(scene), mostZoom);
  return {toScene(position) - (position - middle()) / zoom, zoom};
}

GraphViewport Camera::revealing(const QRectF& rect) const {
  constexpr double leastZoomOfShapes = 0.12;
  if (viewport.zoom < leastZoomOfShapes) return {rect.center(), 1};
  const QRectF plain = QRectF(QPointF(), size).adjusted(viewMargin, viewMargin / 2, -viewMargin, -1.5 * viewMargin);
  const QRectF shown = toWidget(rect);
  GraphViewport moved = viewport;
  if (shown.left() < plain.left() || shown.right() > plain.right()) moved.centre.setX(rect.center().x());
  if (shown.top() < plain.top() || shown.bottom() > plain.bottom())
    moved.centre.setY(std::min(rect.center().y(), rect.top() + (size.height() / 2 - viewMargin) / viewport.zoom));
  return moved;
}

GraphViewport Camera::confined(GraphViewport wanted, const Scene& scene) const {
  wanted.zoom = std::clamp(wanted.zoom, leastZoom(scene) / 4, mostZoom);
  const QSizeF slack = (size / 2 - 3 * QSizeF(viewMargin, viewMargin)).expandedTo({0, 0}) / wanted.zoom;
  const QRectF limits = scene.bounds().adjusted(-slack.width(), -slack.height(), slack.width(), slack.height());
  wanted.centre = {std::clamp(wanted.centre.x(), limits.left(), limits.right()),
                   std::clamp(wanted.centre.y(), limits.top(), limits.bottom())};
  return wanted;
}

GraphViewport Camera::carriedOver(const Scene& before, const Scene& after, const std::string& toggledGroup) const {
  const int oldGroup = before.groups.find(toggledGroup), newGroup = after.groups.find(toggledGroup);
  if (oldGroup > NameGroups::root && newGroup > NameGroups::root) {
    const QRectF was = groupRect(before, oldGroup), is = groupRect(after, newGroup);
    if (was.intersects(area())) {
      const double top = std::max(was.top(), area().top() + viewMargin / viewport.zoom);
      const bool wasOnSpine = was.left() <= 0 && was.right() >= 0 && is.left() <= 0 && is.right() >= 0;
      return {viewport.centre + QPointF(wasOnSpine ? 0 : is.center().x() - was.center().x(), is.top() - top),
              viewport.zoom};
    }
  }
  std::vector<double> acrossShifts, downShifts;
  for (const int box : boxesIn(before, area())) {
    if (before.tag(box) || before.operatorsOfNode[box].empty()) continue;
    const int same = after.nodeOf(OperatorId(before.operatorsOfNode[box].front()));
    if (same < 0) continue;
    acrossShifts.push_back(after.layout.boxes[same].centreX() - before.layout.boxes[box].centreX());
    downShifts.push_back(after.layout.boxes[same].y - before.layout.boxes[box].y);
  }
  if (downShifts.empty()) return viewport;
  const auto median = [](std::vector<double>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  return {viewport.centre + QPointF(median(acrossShifts), median(downShifts)), viewport.zoom};
}

}  // namespace flatlens

#include "views/graph/scene_queries.h"

#include <QLineF>

#include "core/base/text.h"
#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

/// How many rows start at or above `y`.
int rowsDownTo(const Scene& scene, double y) {
  int low = 0, high = scene.layout.rows.size();
  while (low < high) {
    const int middle = (low + high) / 2;
    if (scene.layout.boxes[scene.layout.rows[middle].front()].y <= y)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

double distanceToSegment(QPointF place, const layout::Point& a, const layout::Point& b) {
  const QPointF start(a.x, a.y), step(b.x - a.x, b.y - a.y);
  const double length = QPointF::dotProduct(step, step);
  const double along = length == 0 ? 0 : std::clamp(QPointF::dotProduct(place - start, step) / length, 0.0, 1.0);
  return QLineF(place, start + along * step).length();
}

int routeAt(const Scene& scene, QPointF place, double tolerance) {
  int nearest = -1;
  for (const int route : routesIn(scene, QRectF(place, place).adjusted(-tolerance, -tolerance, tolerance, tolerance))) {
    const std::vector<layout::Point> line = layout::flatten(scene.ownPath(route));
    for (size_t i = 1; i < line.size(); ++i) {
      if (const double distance = distanceToSegment(place, line[i - 1], line[i]); distance < tolerance) {
        tolerance = distance;
        nearest = route;
      }
    }
  }
  return nearest;
}

/// The first route that carries the tensor from the node, or -1.
int routeFrom(const Scene& scene, int node, TensorId tensor) {
  for (const int edge : scene.outgoing[node])
    if (scene.tensorOf(edge) == tensor && !scene.layout.isStub(edge)) return edge;
  return -1;
}

QRectF labelRect(const PortLabel& label) {
  return {label.start - QPointF(0, PortLabel::height / 2),
          QSizeF(textWidth(label.text, TextStyle::Small), PortLabel::height)};
}

}  // namespace

IndexRange rowsIn(const Scene& scene, const QRectF& area) {
  return {std::max(0, rowsDownTo(scene, area.top()) - 1), rowsDownTo(scene, area.bottom())};
}

int rowOfBox(const Scene& scene, int box) { return rowsDownTo(scene, scene.layout.boxes[box].y) - 1; }

std::vector<int> boxesIn(const Scene& scene, const QRectF& area) {
  const std::vector<layout::Box>& boxes = scene.layout.boxes;
  std::vector<int> found;
  const IndexRange rows = rowsIn(scene, area);
  for (int index = rows.begin; index < rows.end; ++index) {
    const std::span<const int> row = scene.layout.rows[index];
    auto box = std::ranges::partition_point(row, [&](int each) { return boxes[each].right() < area.left(); });
    for (; box != row.end() && boxes[*box].x <= area.right(); ++box)
      if (boxes[*box].bottom() >= area.top()) found.push_back(*box);
  }
  return found;
}

std::vector<int> routesIn(const Scene& scene, const QRectF& area) {
  std::vector<int> found;
  for (int first = scene.stripAt(area.top()), last = scene.stripAt(area.bottom()), strip = first; strip <= last;
       ++strip) {
    for (const int route : scene.routesInStrip[strip]) {
      const std::span<const layout::Point> own = scene.ownPath(route);
      if (strip > first && scene.stripAt(own.front().y) < strip) continue;
      if (own.front().y > area.bottom() || own.back().y < area.top()) continue;
      const auto [left, right] = std::ranges::minmax(own, {}, &layout::Point::x);
      if (right.x >= area.left() && left.x <= area.right()) found.push_back(route);
    }
  }
  return found;
}

std::vector<PortLabel> portLabels(const Scene& scene, int node) {
  std::map<double, TensorId> ports;
  for (const int edge : scene.outgoing[node])
    if (!scene.layout.isStub(edge)) ports.emplace(scene.layout.path(edge).front().x, scene.tensorOf(edge));
  std::vector<PortLabel> labels;
  for (auto port = ports.begin(); port != ports.end(); ++port) {
    const double room = std::next(port) == ports.end() ? std::numeric_limits<double>::infinity()
                                                       : std::next(port)->first - port->first - 8;
    if (room < PortLabel::height) continue;
    PortLabel label{
        {port->first + 5, scene.layout.boxes[node].bottom() + 10}, port->second, edgeLabel(scene.flow, port->second)};
    if (textWidth(label.text, TextStyle::Small) <= room) labels.push_back(std::move(label));
  }
  return labels;
}

std::string tagText(const Scene& scene, const layout::StubTag& tag) {
  constexpr float room = 84;
  if (tag.edges.size() > 1) return counted(tag.edges.size(), tag.outgoing ? "use" : "input");
  const layout::Edge& edge = scene.edges[tag.edges.front()];
  const SceneNode& far = scene.nodes[tag.outgoing ? edge.to : edge.from];
  const Subgraph& subgraph = scene.flow.subgraph();
  if (tag.outgoing && far.kind == SceneNode::Kind::Operator)
    return elidedToWidth(fmt::format("{} {}", subgraph.operators[OperatorId(far.id)].type(), far.id), TextStyle::Small,
                         room);
  if (tag.outgoing && far.kind == SceneNode::Kind::Group)
    return elidedToWidth(scene.groups[far.id].name, TextStyle::Small, room);
  const std::string& name = subgraph.tensors[TensorId(edge.port)].name;
  return name.empty() ? fmt::format("tensor {}", edge.port) : elidedToWidth(name, TextStyle::Small, room);
}

SceneHit hitTest(const Scene& scene, QPointF place, double tolerance) {
  if (const std::vector<int> boxes = boxesIn(scene, {place, place}); !boxes.empty()) {
    SceneHit hit{.box = boxes.front()};
    if (scene.tag(hit.box) || scene.nodes[hit.box].kind != SceneNode::Kind::Operator) return hit;
    const double row = (place.y() - scene.layout.boxes[hit.box].y - Card::rowTop(0)) / Card::rowHeight;
    if (row >= 0 && row < static_cast<double>(scene.card(hit.box).rows.size())) hit.row = static_cast<int>(row);
    return hit;
  }
  for (const int box : boxesIn(scene, {place - QPointF(200, 17), place})) {
    if (scene.tag(box)) continue;
    for (const PortLabel& label : portLabels(scene, box))
      if (labelRect(label).contains(place)) return {.route = routeFrom(scene, box, label.tensor)};
  }
  return {.route = routeAt(scene, place, tolerance)};
}

std::vector<EntityRef> entitiesOf(const Scene& scene, int node) {
  const SceneNode& shown = scene.nodes[node];
  const SubgraphId subgraph = scene.flow.id();
  if (shown.kind == SceneNode::Kind::Operator) return {OperatorRef{subgraph, OperatorId(shown.id)}};
  std::vector<EntityRef> entities;
  if (shown.isPill() && scene.flow.subgraph().tensors.find(TensorId(shown.id)))
    entities.emplace_back(TensorRef{subgraph, TensorId(shown.id)});
  for (const int op : scene.operatorsOfNode[node]) entities.emplace_back(OperatorRef{subgraph, OperatorId(op)});
  return entities;
}

int nodeShowing(const Scene& scene, const EntityRef& entity) {
  if (const auto* op = std::get_if<OperatorRef>(&entity))
    return op->subgraph == scene.flow.id() ? scene.nodeOf(op->id) : -1;
  const auto* tensor = std::get_if<TensorRef>(&entity);
  if (!tensor || tensor->subgraph != scene.flow.id()) return -1;
  for (const auto* pills : {&scene.nodeOfInput, &scene.nodeOfOutput})
    if (const auto pill = pills->find(tensor->id.value); pill != pills->end()) return pill->second;
  const Connections& connections = scene.flow.connections();
  if (const OperatorId producer = connections.producer(tensor->id)) return scene.nodeOf(producer);
  return connections.consumers(tensor->id).empty() ? -1 : scene.nodeOf(connections.consumers(tensor->id).front());
}

QRectF rectShowing(const Scene& scene, const EntityRef& entity) {
  const int node = nodeShowing(scene, entity);
  if (node < 0) return {};
  const auto* tensor = std::get_if<TensorRef>(&entity);
  const int route = tensor && !scene.nodes[node].isPill() ? routeFrom(scene, node, tensor->id) : -1;
  if (route < 0) return scene.rect(node);
  const layout::Point start = scene.layout.path(route).front();
  return {start.x - 8, start.y + 1, 16, 14};
}

OperatorId operatorShowing(const Scene& scene, const EntityRef& entity) {
  const Connections& connections = scene.flow.connections();
  const auto firstConsumer = [&](std::span<const TensorId> tensors) {
    for (const TensorId tensor : tensors)
      if (!connections.consumers(tensor).empty()) return connections.consumers(tensor).front();
    return OperatorId();
  };
  OperatorId op;
  if (const auto* ref = std::get_if<OperatorRef>(&entity)) op = ref->id;
  if (const auto* tensor = std::get_if<TensorRef>(&entity))
    op = connections.producer(tensor->id) ? connections.producer(tensor->id) : firstConsumer({&tensor->id, 1});
  while (scene.flow.isFolded(op)) op = firstConsumer(scene.flow.subgraph().operators[op].outputs);
  return op;
}

QRectF groupRect(const Scene& scene, int group) {
  QRectF rect;
  for (const OperatorId op : scene.groups.allOperators(group))
    if (rect.isNull() || !scene.flow.isFolded(op)) rect |= scene.rect(scene.nodeOf(op));
  return rect;
}

}  // namespace flatlens

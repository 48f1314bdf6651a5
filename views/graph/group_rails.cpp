#include "views/graph/group_rails.h"

#include "views/graph/graph_text.h"

namespace flatlens {
namespace {

constexpr double laneWidth = 18;

struct GroupExtent {
  int firstRow = std::numeric_limits<int>::max();
  int lastRow = -1;
  int cards = 0;
  double top = std::numeric_limits<double>::infinity();
  double bottom = 0;

  void include(const GroupExtent& other) {
    *this = {std::min(firstRow, other.firstRow), std::max(lastRow, other.lastRow), cards + other.cards,
             std::min(top, other.top), std::max(bottom, other.bottom)};
  }
};

}  // namespace

GroupRails::GroupRails(const Scene& scene) {
  constexpr int fewestCards = 3;
  const NameGroups& groups = scene.groups;
  std::vector<GroupExtent> extents(groups.size());
  std::vector<int> cardsAbove{0};
  for (int row = 0; row < scene.layout.rows.size(); ++row) {
    cardsAbove.push_back(cardsAbove.back());
    for (const int box : scene.layout.rows[row]) {
      if (scene.tag(box) || scene.nodes[box].isPill()) continue;
      const SceneNode& node = scene.nodes[box];
      const int group =
          node.kind == SceneNode::Kind::Group ? groups[node.id].parent : groups.groupOf(OperatorId(node.id));
      extents[group].include({row, row, 1, scene.layout.boxes[box].y, scene.layout.boxes[box].bottom()});
      ++cardsAbove.back();
    }
  }
  for (int group = groups.size() - 1; group > 0; --group) extents[groups[group].parent].include(extents[group]);

  std::vector<size_t> laneOfChildren(groups.size());
  for (int group = 1; group < groups.size(); ++group) {
    const GroupExtent& extent = extents[group];
    const size_t lane = laneOfChildren[group] = laneOfChildren[groups[group].parent];
    const bool isNearlyAll = extent.cards * 5 > extents[NameGroups::root].cards * 4;
    if (extent.cards < fewestCards || isNearlyAll || lane == lanes_.size()) continue;
    if (extent.cards * 5 < 3 * (cardsAbove[extent.lastRow + 1] - cardsAbove[extent.firstRow])) continue;
    lanes_[lane].push_back({extent.top, extent.bottom, group});
    ++laneOfChildren[group];
  }
  for (std::vector<Rail>& lane : lanes_) {
    std::ranges::stable_sort(lane, {}, &Rail::top);
    double reached = -100;
    for (Rail& rail : lane) {
      rail.top = std::max(rail.top, reached + 16);
      reached = std::max(reached, rail.bottom);
    }
    std::erase_if(lane, [](const Rail& rail) { return rail.top >= rail.bottom; });
  }
}

std::vector<GroupRails::ShownRail> GroupRails::shown(const Camera& camera) const {
  constexpr double shortest = 44;
  const QRectF area = camera.area();
  std::vector<ShownRail> found;
  for (size_t index = 0; index < lanes_.size(); ++index) {
    const std::vector<Rail>& lane = lanes_[index];
    auto rail = std::ranges::partition_point(lane, [&](const Rail& each) { return each.bottom < area.top(); });
    for (; rail != lane.end() && rail->top < area.bottom(); ++rail) {
      const double top = camera.toWidget(QPointF(0, rail->top)).y(),
                   bottom = camera.toWidget(QPointF(0, rail->bottom)).y();
      if (bottom - top < shortest) continue;
      const QPointF corner(4 + static_cast<double>(index) * laneWidth, std::round(std::max(top, -10.0)));
      found.push_back(
          {{corner, QPointF(corner.x() + laneWidth - 2, std::round(std::min(bottom, camera.size.height() + 10)))},
           rail->group});
    }
  }
  return found;
}

int GroupRails::groupAt(QPointF position, const Camera& camera) const {
  if (position.x() > 4 + laneWidth * static_cast<double>(lanes_.size())) return -1;
  for (const ShownRail& rail : shown(camera))
    if (rail.rect.contains(position)) return rail.group;
  return -1;
}

void GroupRails::paint(QPainter& painter, const Scene& scene, const Camera& camera, const GraphTheme& theme,
                       int hoveredGroup) const {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(graphFont(TextStyle::Small));
  for (const auto& [rect, group] : shown(camera)) {
    const bool isHovered = group == hoveredGroup;
    painter.setPen(Qt::NoPen);
    painter.setBrush(blend(theme.canvas, isHovered ? theme.accent : theme.edge, isHovered ? 0.25 : 0.16));
    painter.drawRoundedRect(rect, 4, 4);
    const QRectF inView = rect & QRectF(QPointF(), camera.size);
    if (inView.height() < 40) continue;
    painter.setPen(isHovered ? theme.text : theme.edgeText);
    painter.drawLine(QPointF(rect.center().x() - 3, inView.top() + 9.5),
                     QPointF(rect.center().x() + 3, inView.top() + 9.5));
    const double room = inView.height() - 22;
    painter.save();
    painter.translate(rect.left(), inView.top() + 18 + room);
    painter.rotate(-90);
    painter.drawText(
        QRectF(0, 0, room, rect.width()), Qt::AlignRight | Qt::AlignVCenter,
        QString::fromStdString(elidedToWidth(scene.groups[group].name, TextStyle::Small, static_cast<float>(room))));
    painter.restore();
  }
}

}  // namespace flatlens

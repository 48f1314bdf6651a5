#pragma once

#include <string>
#include <vector>

#include "core/model/entity.h"
#include "views/graph/scene.h"

// Finding things in a scene, by place and by what they show. Places are in the scene's coordinates.
namespace flatlens {

struct IndexRange {
  int begin = 0;
  int end = 0;
};

/// The rows that may reach into the area.
IndexRange rowsIn(const Scene& scene, const QRectF& area);
int rowOfBox(const Scene& scene, int box);
/// Row by row, from left to right.
std::vector<int> boxesIn(const Scene& scene, const QRectF& area);
/// Those whose own part may reach into the area, each once.
std::vector<int> routesIn(const Scene& scene, const QRectF& area);

struct PortLabel {
  static constexpr double height = 13;

  QPointF start;  ///< its left end, at half its height
  TensorId tensor;
  std::string text;
};

/// The labels under a node, leaving out those that would run into the next port.
std::vector<PortLabel> portLabels(const Scene& scene, int node);
/// "attention_mask", "385 uses".
std::string tagText(const Scene& scene, const layout::StubTag& tag);

/// What lies at a place. At most one of `box` and `route` is set.
struct SceneHit {
  int box = -1;
  int row = -1;  ///< of the box's card
  int route = -1;

  bool operator==(const SceneHit&) const = default;
};

SceneHit hitTest(const Scene& scene, QPointF place, double tolerance);

/// The operator of a card, the tensor of a pill, all operators of a group.
std::vector<EntityRef> entitiesOf(const Scene& scene, int node);
/// Where to look for it: its card, its pill, its producer, or the first card that lists it. -1 when there is none.
int nodeShowing(const Scene& scene, const EntityRef& entity);
/// Its node; for a tensor on an edge, the place of its label. Null when it is not drawn.
QRectF rectShowing(const Scene& scene, const EntityRef& entity);
/// The operator whose card shows an entity once no group hides it; none for an input that nothing reads.
OperatorId operatorShowing(const Scene& scene, const EntityRef& entity);
/// Around the cards of its operators.
QRectF groupRect(const Scene& scene, int group);

}  // namespace flatlens

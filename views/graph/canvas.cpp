#include "views/graph/canvas.h"

#include "views/graph/overlays.h"

namespace flatlens {

void Canvas::setScene(ScenePtr next) {
  scene = std::move(next);
  rails = scene ? GroupRails(*scene) : GroupRails();
  hover = {};
  hoveredRail = -1;
  restyle();
  recolour();
}

void Canvas::restyle() {
  emphasis_.reset();
  minimap.invalidate();
  view.update();
}

void Canvas::recolour() {
  colours_.reset();
  minimap.invalidate();
  view.update();
}

const Emphasis& Canvas::emphasis() const {
  if (!emphasis_) emphasis_.emplace(*scene, selection, searchHits, flow, marks);
  return *emphasis_;
}

void Canvas::moveTo(const GraphViewport& viewport) {
  const GraphViewport allowed = scene ? camera.confined(viewport, *scene) : viewport;
  if (allowed == camera.viewport) return;
  isAtOpening = false;
  camera.viewport = allowed;
  view.update();
  emit view.viewportChanged();
}

void Canvas::resize(QSizeF size) {
  // The top edge stays, because that is where people read from.
  const QPointF shift(0, (size.height() - camera.size.height()) / 2 / camera.viewport.zoom);
  camera.size = size;
  if (!scene) return;
  const bool wasAtOpening = isAtOpening;
  moveTo(wasAtOpening ? camera.opening(*scene) : GraphViewport{camera.viewport.centre + shift, camera.viewport.zoom});
  isAtOpening = wasAtOpening;
}

void Canvas::select(const std::vector<EntityRef>& entities) {
  if (entities == selection) return;
  selection = entities;
  restyle();
  emit view.selectionChanged(entities);
}

void Canvas::goTo(int node) {
  const std::vector<EntityRef> entities = entitiesOf(*scene, node);
  moveTo(camera.revealing(scene->rect(node)));
  select(entities);
}

SceneHit Canvas::hitAt(QPointF position) const {
  constexpr double reach = 5, leastZoomOfEdges = 0.1;
  if (!scene || minimap.panel(*scene, camera).contains(position) || rails.groupAt(position, camera) >= 0) return {};
  const double zoom = camera.viewport.zoom;
  SceneHit hit = hitTest(*scene, camera.toScene(position), zoom < leastZoomOfEdges ? 0 : reach / zoom);
  if (zoom < leastZoomOfRows) hit.row = -1;
  return hit;
}

EntityRef Canvas::entityOf(const SceneHit& hit) const {
  if (hit.route >= 0) return TensorRef{scene->flow.id(), scene->tensorOf(hit.route)};
  if (hit.box < 0) return {};
  if (const layout::StubTag* tag = scene->tag(hit.box)) return entityOf({.route = tag->edges.front()});
  if (scene->nodes[hit.box].kind == SceneNode::Kind::Group) return {};
  const std::vector<EntityRef> entities = entitiesOf(*scene, hit.box);
  return entities.empty() ? EntityRef() : entities.front();
}

void Canvas::paint(QPainter& painter) {
  painter.fillRect(view.rect(), theme().canvas);
  if (scene) {
    if (!colours_) colours_ = colourNodes(*scene, colouring, theme());
    const Drawing drawing{*scene, theme(), *colours_, emphasis(), marks.edgeNote, hover};
    paintGraph(painter, drawing, camera.area(), camera.viewport.zoom, texts_);
    rails.paint(painter, *scene, camera, theme(), hoveredRail);
    minimap.paint(painter, drawing, camera);
    const bool needsLegend = colouring.mode != ColourMode::Category && !colours_->title.isEmpty();
    if (showsLegend || needsLegend) paintLegend(painter, camera.size, *colours_, theme());
  }
  paintNotice(painter, camera.size, notice, theme());
}

}  // namespace flatlens

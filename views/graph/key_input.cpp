#include "views/graph/canvas_input.h"

namespace flatlens {
namespace {

/// The node of what was selected last, or -1.
int focusedNode(const Canvas& canvas) {
  for (auto entity = canvas.selection.rbegin(); entity != canvas.selection.rend(); ++entity)
    if (const int node = nodeShowing(*canvas.scene, *entity); node >= 0) return node;
  return -1;
}

/// Of the nodes that its edges lead to, the nearest: first by row, then sideways.
int alongEdge(const Scene& scene, int node, bool down, TensorId only) {
  const layout::Box& here = scene.layout.boxes[node];
  std::tuple<double, double, int> best(std::numeric_limits<double>::infinity(), 0, node);
  for (const int edge : down ? scene.outgoing[node] : scene.incoming[node]) {
    const int other = down ? scene.edges[edge].to : scene.edges[edge].from;
    if (scene.tag(other) || other == node || (only && scene.tensorOf(edge) != only)) continue;
    const layout::Box& there = scene.layout.boxes[other];
    best = std::min(best, {std::abs(there.y - here.y), std::abs(there.centreX() - here.centreX()), other});
  }
  return std::get<2>(best);
}

int besideInRow(const Scene& scene, int node, int step) {
  const std::span<const int> row = scene.layout.rows[rowOfBox(scene, node)];
  for (auto place = std::ranges::find(row, node) - row.begin() + step; place >= 0 && place < std::ssize(row);
       place += step)
    if (!scene.tag(row[place])) return row[place];
  return node;
}

/// The highest or lowest node in the area; the one nearest the spine among equals. -1 when there is none.
int outermostNode(const Scene& scene, const QRectF& area, bool lowest) {
  std::tuple<double, double, int> best(std::numeric_limits<double>::infinity(), 0, -1);
  for (const int box : boxesIn(scene, area))
    if (!scene.tag(box))
      best = std::min(
          best, {(lowest ? -1 : 1) * scene.layout.boxes[box].y, std::abs(scene.layout.boxes[box].centreX()), box});
  return std::get<2>(best);
}

int targetOfArrow(const Canvas& canvas, int key) {
  const Scene& scene = *canvas.scene;
  const int node = focusedNode(canvas);
  if (node < 0) return outermostNode(scene, canvas.camera.area(), false);
  if (key == Qt::Key_Left || key == Qt::Key_Right) return besideInRow(scene, node, key == Qt::Key_Left ? -1 : 1);
  // From a selected edge, the arrows go to its ends.
  const auto* edge = scene.nodes[node].isPill() ? nullptr : std::get_if<TensorRef>(&canvas.selection.back());
  if (edge && key == Qt::Key_Up) return node;
  return alongEdge(scene, node, key == Qt::Key_Down, edge ? edge->id : TensorId());
}

bool activateFocus(Canvas& canvas) {
  const int node = focusedNode(canvas);
  if (node < 0) return false;
  if (const SceneNode& shown = canvas.scene->nodes[node]; shown.kind == SceneNode::Kind::Group)
    canvas.view.setGroupCollapsed(canvas.scene->groups[shown.id].path, false);
  else
    emit canvas.view.activated(EntityRef(canvas.selection.back()));
  return true;
}

bool clearSomething(Canvas& canvas) {
  if (canvas.flow != Flow::None) {
    canvas.view.setFlowHighlight(Flow::None);
    return true;
  }
  const bool hadSelection = !canvas.selection.empty();
  canvas.select({});
  return hadSelection;
}

}  // namespace

bool handleKey(Canvas& canvas, const QKeyEvent& event) {
  if (event.modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier)) return false;
  const auto scroll = [&](double across, double down) {
    const GraphViewport& viewport = canvas.camera.viewport;
    canvas.moveTo({viewport.centre + QPointF(across, down) / viewport.zoom, viewport.zoom});
  };
  const auto goTo = [&](int node) {
    if (node >= 0) canvas.goTo(node);
  };
  constexpr double step = 80;
  switch (const int key = event.key()) {
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right:
      if (event.modifiers() & Qt::ShiftModifier)
        scroll(step * ((key == Qt::Key_Right) - (key == Qt::Key_Left)),
               step * ((key == Qt::Key_Down) - (key == Qt::Key_Up)));
      else
        goTo(targetOfArrow(canvas, key));
      return true;
    case Qt::Key_PageUp:
    case Qt::Key_PageDown: scroll(0, canvas.camera.size.height() * (key == Qt::Key_PageUp ? -0.85 : 0.85)); return true;
    case Qt::Key_Home:
    case Qt::Key_End: goTo(outermostNode(*canvas.scene, canvas.scene->bounds(), key == Qt::Key_End)); return true;
    case Qt::Key_Return:
    case Qt::Key_Enter: return activateFocus(canvas);
    case Qt::Key_Escape: return clearSomething(canvas);
    default: return false;
  }
}

}  // namespace flatlens

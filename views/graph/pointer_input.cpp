#include <QApplication>
#include <QPainterPath>
#include <QToolTip>

#include "views/graph/canvas_input.h"
#include "views/graph/overlays.h"
#include "views/graph/tool_tips.h"

namespace flatlens {

bool PointerInput::handle(QEvent& event) {
  switch (event.type()) {
    case QEvent::MouseButtonPress:
    case QEvent::MouseButtonDblClick: {
      const auto& mouse = static_cast<QMouseEvent&>(event);
      // The host may use the others, for back and forward.
      if (mouse.button() != Qt::LeftButton && mouse.button() != Qt::MiddleButton) return false;
      if (event.type() == QEvent::MouseButtonPress)
        press(mouse);
      else
        doubleClick(mouse);
      break;
    }
    case QEvent::MouseMove: move(static_cast<QMouseEvent&>(event)); break;
    case QEvent::MouseButtonRelease:
      if (drag_ == Drag::None) return false;
      release(static_cast<QMouseEvent&>(event));
      break;
    case QEvent::Wheel: wheel(static_cast<QWheelEvent&>(event)); break;
    case QEvent::ContextMenu: requestMenu(static_cast<QContextMenuEvent&>(event)); break;
    case QEvent::Leave: hoverAt({-1e6, -1e6}); return false;
    case QEvent::NativeGesture: {
      const auto& gesture = static_cast<QNativeGestureEvent&>(event);
      if (gesture.gestureType() != Qt::ZoomNativeGesture) return false;
      canvas_.moveTo(canvas_.camera.zoomedAt(gesture.position(), canvas_.camera.viewport.zoom * (1 + gesture.value()),
                                             *canvas_.scene));
      break;
    }
    case QEvent::ToolTip: {
      const auto& help = static_cast<QHelpEvent&>(event);
      const int rail = canvas_.rails.groupAt(help.pos(), canvas_.camera);
      const QString text =
          rail >= 0 ? railToolTip(*canvas_.scene, rail) : toolTipAt(*canvas_.scene, canvas_.hitAt(help.pos()));
      QToolTip::showText(help.globalPos(), text, &canvas_.view, QRect(help.pos() - QPoint(8, 8), QSize(16, 16)));
      break;
    }
    default: return false;
  }
  event.accept();
  return true;
}

bool PointerInput::abort() {
  canvas_.view.unsetCursor();
  canvas_.view.update();
  return std::exchange(drag_, Drag::None) != Drag::None;
}

void PointerInput::press(const QMouseEvent& event) {
  pressPosition_ = position_ = event.position();
  grabbed_ = canvas_.camera.toScene(position_);
  pressed_ = canvas_.hitAt(position_);
  pressedHandle_ = handleAt(position_);
  drag_ = event.button() == Qt::MiddleButton ? Drag::Pan : Drag::Undecided;
  if (!canvas_.minimap.panel(*canvas_.scene, canvas_.camera).contains(position_)) return;
  drag_ = Drag::Minimap;
  move(event);
}

PointerInput::Drag PointerInput::chooseDrag(Qt::KeyboardModifiers modifiers) {
  const Scene& scene = *canvas_.scene;
  if (modifiers & (Qt::ShiftModifier | Qt::ControlModifier)) return Drag::RubberBand;
  if (!pressedHandle_ && (!rewires || pressed_.route < 0)) return Drag::Pan;
  rewire_ = {.tensor = {scene.flow.id(), pressedHandle_ ? pressedHandle_->tensor : scene.tensorOf(pressed_.route)}};
  if (pressedHandle_) {
    grabbed_ = canvas_.camera.toScene(pressedHandle_->position);
    return Drag::Rewire;
  }
  const layout::Point start = scene.layout.path(pressed_.route).front();
  grabbed_ = {start.x, start.y};
  return Drag::Rewire;
}

void PointerInput::move(const QMouseEvent& event) {
  position_ = event.position();
  const Camera& camera = canvas_.camera;
  if (drag_ == Drag::Undecided && (position_ - pressPosition_).manhattanLength() >= QApplication::startDragDistance())
    drag_ = chooseDrag(event.modifiers());
  if (drag_ == Drag::None || drag_ == Drag::Rewire) hoverAt(position_);
  if (drag_ == Drag::RubberBand || drag_ == Drag::Rewire) canvas_.view.update();
  if (drag_ == Drag::Minimap && !canvas_.minimap.panel(*canvas_.scene, camera).isNull())
    canvas_.moveTo({canvas_.minimap.placeAt(position_, *canvas_.scene, camera), camera.viewport.zoom});
  if (drag_ != Drag::Pan) return;
  canvas_.view.setCursor(Qt::ClosedHandCursor);
  canvas_.moveTo({camera.viewport.centre + grabbed_ - camera.toScene(position_), camera.viewport.zoom});
}

void PointerInput::release(const QMouseEvent& event) {
  const Drag ended = drag_;
  position_ = event.position();
  abort();
  hoverAt(position_);
  if (ended == Drag::Undecided) click(event);
  if (ended == Drag::RubberBand) selectInBand(event.modifiers());
  if (ended == Drag::Rewire) drop(event);
}

void PointerInput::hoverAt(QPointF position) {
  const std::optional<Handle> handle = drag_ == Drag::None ? handleAt(position) : std::nullopt;
  // A handle lies half outside its card, which must stay hovered for it to remain.
  const SceneHit hit = handle ? SceneHit{.box = canvas_.hover.box} : canvas_.hitAt(position);
  const int rail = canvas_.rails.groupAt(position, canvas_.camera);
  const std::optional<CardRow> row = rowOf(hit);
  const bool isButton = rail >= 0 || (hit.box >= 0 && canvas_.scene->tag(hit.box)) || (row && row->callee);
  canvas_.view.setCursor(handle || drag_ == Drag::Rewire ? Qt::CrossCursor
                         : isButton                      ? Qt::PointingHandCursor
                                                         : Qt::ArrowCursor);
  if (hit == canvas_.hover && rail == canvas_.hoveredRail) return;
  canvas_.hover = hit;
  canvas_.hoveredRail = rail;
  canvas_.view.update();
}

std::optional<CardRow> PointerInput::rowOf(const SceneHit& hit) const {
  return hit.row < 0 ? std::nullopt : std::optional(canvas_.scene->card(hit.box).rows[hit.row]);
}

void PointerInput::click(const QMouseEvent& event) {
  constexpr double plusSign = 26;
  const ScenePtr scene = canvas_.scene;
  if (canvas_.onNoticeClicked && noticeRect(canvas_.camera.size, canvas_.notice).contains(position_))
    return std::exchange(canvas_.onNoticeClicked, {})();
  if (const int rail = canvas_.rails.groupAt(position_, canvas_.camera); rail >= 0)
    return canvas_.view.setGroupCollapsed(scene->groups[rail].path, true);
  std::vector<EntityRef> entities;
  if (pressed_.route >= 0) entities = {canvas_.entityOf(pressed_)};
  if (pressed_.box >= 0) {
    if (const layout::StubTag* tag = scene->tag(pressed_.box))
      return followStub(canvas_, *tag, event.globalPosition().toPoint());
    const SceneNode& node = scene->nodes[pressed_.box];
    const QPointF fromCorner = grabbed_ - scene->rect(pressed_.box).topRight();
    if (node.kind == SceneNode::Kind::Group && fromCorner.x() > -plusSign && fromCorner.y() < plusSign)
      return canvas_.view.setGroupCollapsed(scene->groups[node.id].path, false);
    if (const std::optional<CardRow> row = rowOf(pressed_); row && row->callee)
      return emit canvas_.view.subgraphLinkClicked({scene->flow.id(), OperatorId(node.id)}, row->callee);
    entities = entitiesOf(*scene, pressed_.box);
  }
  if (event.modifiers() & (Qt::ControlModifier | Qt::ShiftModifier)) {
    const std::set<EntityRef> clicked(entities.begin(), entities.end());
    std::vector<EntityRef> toggled = canvas_.selection;
    if (std::erase_if(toggled, [&](const EntityRef& entity) { return clicked.contains(entity); }) < clicked.size())
      toggled.insert(toggled.end(), entities.begin(), entities.end());
    entities = std::move(toggled);
  }
  canvas_.select(entities);
}

void PointerInput::doubleClick(const QMouseEvent& event) {
  const Scene& scene = *canvas_.scene;
  const SceneHit hit = canvas_.hitAt(event.position());
  // The first click may have jumped, or changed the drawing.
  if (event.button() != Qt::LeftButton || hit != pressed_ || hit == SceneHit() ||
      event.modifiers() & Qt::ControlModifier)
    return;
  if (hit.box >= 0 && scene.tag(hit.box)) return;
  if (hit.box >= 0 && scene.nodes[hit.box].kind == SceneNode::Kind::Group)
    return canvas_.view.setGroupCollapsed(scene.groups[scene.nodes[hit.box].id].path, false);
  const std::optional<CardRow> row = rowOf(hit);
  if (row && row->callee) return;
  const bool isOperand = row && row->kind == CardRow::Kind::Operand;
  const EntityRef entity =
      isOperand ? TensorRef{scene.flow.id(), scene.flow.storedForm(row->tensor)} : canvas_.entityOf(hit);
  if (entity != EntityRef()) emit canvas_.view.activated(entity);
}

void PointerInput::wheel(const QWheelEvent& event) {
  constexpr double notch = 120, pixelsPerNotch = 110, zoomPerNotch = 1.2;
  const Camera& camera = canvas_.camera;
  if (event.modifiers() & Qt::ControlModifier) {
    canvas_.moveTo(camera.zoomedAt(event.position(),
                                   camera.viewport.zoom * std::pow(zoomPerNotch, event.angleDelta().y() / notch),
                                   *canvas_.scene));
  } else {
    QPointF step = event.phase() == Qt::NoScrollPhase ? QPointF(event.angleDelta()) * pixelsPerNotch / notch
                                                      : QPointF(event.pixelDelta());
    if (event.modifiers() & Qt::ShiftModifier && step.x() == 0) step = step.transposed();
    canvas_.moveTo({camera.viewport.centre - step / camera.viewport.zoom, camera.viewport.zoom});
  }
  if (drag_ == Drag::None) hoverAt(event.position());
}

void PointerInput::requestMenu(const QContextMenuEvent& event) {
  abort();
  if (event.reason() != QContextMenuEvent::Mouse) {
    const EntityRef entity = canvas_.selection.empty() ? EntityRef() : canvas_.selection.back();
    const QPoint centre = canvas_.view.entityRect(entity).center().toPoint();
    const bool isInView = !centre.isNull() && canvas_.view.rect().contains(centre);
    return emit canvas_.view.contextMenuRequested(entity,
                                                  isInView ? canvas_.view.mapToGlobal(centre) : event.globalPos());
  }
  const SceneHit hit = canvas_.hitAt(event.pos());
  const EntityRef entity = canvas_.entityOf(hit);
  if (entity == EntityRef() && hit.box >= 0) {
    canvas_.select(entitiesOf(*canvas_.scene, hit.box));
  } else if (entity != EntityRef() && std::ranges::count(canvas_.selection, entity) == 0) {
    canvas_.select({entity});
  }
  emit canvas_.view.contextMenuRequested(entity, event.globalPos());
}

void PointerInput::selectInBand(Qt::KeyboardModifiers modifiers) {
  std::vector<EntityRef> entities = modifiers & Qt::ControlModifier ? canvas_.selection : std::vector<EntityRef>();
  const std::set<EntityRef> kept(entities.begin(), entities.end());
  for (const int box : boxesIn(*canvas_.scene, QRectF(grabbed_, canvas_.camera.toScene(position_)).normalized()))
    if (!canvas_.scene->tag(box))
      std::ranges::copy_if(entitiesOf(*canvas_.scene, box), std::back_inserter(entities),
                           [&](const EntityRef& entity) { return !kept.contains(entity); });
  canvas_.select(entities);
}

void PointerInput::drop(const QMouseEvent& event) {
  const SceneHit hit = canvas_.hitAt(position_);
  const EntityRef entity = canvas_.entityOf(hit);
  const auto* target = std::get_if<OperatorRef>(&entity);
  if (!target || target->id == canvas_.scene->flow.connections().producer(rewire_.tensor.id)) return;
  rewire_.target = *target;
  rewire_.input = rowOf(hit).value_or(CardRow()).input;
  rewire_.globalPosition = event.globalPosition().toPoint();
  emit canvas_.view.rewireRequested(RewireRequest(rewire_));
}

std::vector<PointerInput::Handle> PointerInput::handles(int box) const {
  constexpr size_t mostHandles = 12;
  const Scene& scene = *canvas_.scene;
  if (!rewires || box < 0 || scene.tag(box) || canvas_.camera.viewport.zoom < leastZoomOfRows) return {};
  const SceneNode& node = scene.nodes[box];
  std::vector<TensorId> outputs;
  if (node.kind == SceneNode::Kind::Input) outputs = {TensorId(node.id)};
  if (node.kind == SceneNode::Kind::Operator) outputs = scene.flow.subgraph().operators[OperatorId(node.id)].outputs;
  if (outputs.size() > mostHandles) return {};
  const QRectF rect = scene.rect(box);
  std::vector<Handle> found;
  double spare =
      scene.outgoing[box].empty() ? rect.center().x() - 7 * (static_cast<double>(outputs.size()) - 1) : rect.left();
  for (const TensorId output : outputs) {
    if (!scene.flow.subgraph().tensors.find(output)) continue;
    const auto edge = std::ranges::find_if(
        scene.outgoing[box], [&](int each) { return scene.tensorOf(each) == output && !scene.layout.isStub(each); });
    const double x =
        edge == scene.outgoing[box].end() ? std::exchange(spare, spare + 14) : scene.layout.path(*edge).front().x;
    found.push_back({canvas_.camera.toWidget(QPointF(x, rect.bottom())), output});
  }
  return found;
}

std::optional<PointerInput::Handle> PointerInput::handleAt(QPointF position) const {
  for (const Handle& handle : handles(canvas_.hover.box))
    if (QLineF(handle.position, position).length() <= 7) return handle;
  return std::nullopt;
}

void PointerInput::paint(QPainter& painter) const {
  const GraphTheme& theme = canvas_.theme();
  const QPointF start = canvas_.camera.toWidget(grabbed_);
  painter.setRenderHint(QPainter::Antialiasing, drag_ != Drag::RubberBand);
  painter.setPen(QPen(theme.accent, drag_ == Drag::RubberBand ? 1 : 1.8));
  painter.setBrush(theme.card);
  if (drag_ == Drag::RubberBand) {
    painter.setBrush(QColor(theme.accent.red(), theme.accent.green(), theme.accent.blue(), 30));
    painter.drawRect(QRectF(start, position_).normalized() & canvas_.view.rect().adjusted(-2, -2, 2, 2));
  } else if (drag_ == Drag::Rewire) {
    QPainterPath wire(start);
    wire.cubicTo(start + QPointF(0, 50), position_ - QPointF(0, 50), position_);
    painter.strokePath(wire, painter.pen());
    for (const QPointF end : {start, position_}) painter.drawEllipse(end, 4, 4);
  } else if (drag_ != Drag::Pan) {
    for (const Handle& handle : handles(canvas_.hover.box)) painter.drawEllipse(handle.position, 4.5, 4.5);
  }
}

}  // namespace flatlens

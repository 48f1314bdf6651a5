#include "views/graph/minimap.h"

#include "views/graph/overlays.h"

namespace flatlens {
namespace {

constexpr double mapPadding = 8;

QRectF mappedArea(const Scene& scene) { return scene.bounds().adjusted(-40, -20, 40, 20); }

QRectF insidePanel(const QRectF& panel) { return panel.adjusted(mapPadding, mapPadding, -mapPadding, -mapPadding); }

}  // namespace

QRectF Minimap::panel(const Scene& scene, const Camera& camera) const {
  constexpr double margin = 12, highestScale = 0.11;
  if (!isEnabled || scene.nodes.empty() || camera.area().contains(scene.bounds()) || camera.size.width() < 320 ||
      camera.size.height() < 200)
    return {};
  const QSizeF whole = mappedArea(scene).size();
  const QSizeF most(std::min(170.0, camera.size.width() / 6), std::min(380.0, camera.size.height() * 0.5));
  const double scale = std::min({highestScale, most.width() / whole.width(), most.height() / whole.height()});
  const QSizeF size = (whole * scale).expandedTo({48, 48}).toSize() + 2 * QSizeF(mapPadding, mapPadding);
  return {QPointF(camera.size.width() - margin - size.width(), camera.size.height() - margin - size.height()), size};
}

QPointF Minimap::placeAt(QPointF position, const Scene& scene, const Camera& camera) const {
  const QRectF inside = insidePanel(panel(scene, camera)), whole = mappedArea(scene);
  const auto share = [](double part, double length) { return std::clamp(part / length, 0.0, 1.0); };
  const QPointF place(whole.left() + whole.width() * share(position.x() - inside.left(), inside.width()),
                      whole.top() + whole.height() * share(position.y() - inside.top(), inside.height()));
  // A graph that fits sideways only scrolls.
  const bool fits = camera.area().left() <= scene.bounds().left() && camera.area().right() >= scene.bounds().right();
  return {fits ? camera.viewport.centre.x() : place.x(), place.y()};
}

void Minimap::paint(QPainter& painter, const Drawing& drawing, const Camera& camera) {
  const QRectF frame = panel(drawing.scene, camera), whole = mappedArea(drawing.scene);
  if (frame.isNull()) return;
  const double ratio = painter.device()->devicePixelRatio();
  if (const QSize pixels = (frame.size() * ratio).toSize(); picture_.size() != pixels) {
    picture_ = QPixmap(pixels);
    picture_.setDevicePixelRatio(ratio);
    picture_.fill(Qt::transparent);
    QPainter small(&picture_);
    const QRectF own(QPointF(), frame.size());
    paintPanel(small, own, drawing.theme);
    paintOverview(small, drawing, whole, insidePanel(own));
    paintBeacons(small, drawing, whole, insidePanel(own));
  }
  painter.drawPixmap(frame.topLeft(), picture_);

  const QRectF inside = insidePanel(frame), area = camera.area();
  const double scaleX = inside.width() / whole.width(), scaleY = inside.height() / whole.height();
  QRectF window(QPointF(), QSizeF(area.width() * scaleX, area.height() * scaleY).expandedTo({6, 6}));
  window.moveCenter(inside.topLeft() +
                    QPointF((area.center().x() - whole.left()) * scaleX, (area.center().y() - whole.top()) * scaleY));
  QColor wash = drawing.theme.accent;
  wash.setAlpha(30);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(drawing.theme.accent, 1));
  painter.setBrush(wash);
  painter.drawRoundedRect(QRectF((window & frame.adjusted(3, 3, -3, -3)).toRect()).adjusted(0.5, 0.5, -0.5, -0.5), 2,
                          2);
}

}  // namespace flatlens

#include "views/theme/trade_off_chart.h"

#include <algorithm>
#include <cmath>

#include <QKeyEvent>
#include <QPainter>

#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {

TradeOffChart::TradeOffChart(Axis across, Axis upward) : across_(std::move(across)), upward_(std::move(upward)) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setFocusPolicy(Qt::StrongFocus);
  setAccessibleName(upward_.title + " against " + across_.title);
}

void TradeOffChart::setPoints(std::vector<Point> points, bool isCurve) {
  points_ = std::move(points);
  isCurve_ = isCurve;
  chosen_ = -1;
  update();
}

void TradeOffChart::setLimit(std::optional<double> level) {
  limit_ = level;
  update();
}

void TradeOffChart::choose(int index) {
  if (index < 0 || index >= std::ssize(points_) || std::exchange(chosen_, index) == index) return;
  update();
  emit chosenChanged();
}

QRectF TradeOffChart::plot() const {
  const QFontMetrics metrics = fontMetrics();
  return rect().adjusted(metrics.horizontalAdvance("000.0 KiB") + 12, metrics.height() + 12, -24,
                         -2 * metrics.height() - 10);
}

/// With some room around the points.
QRectF TradeOffChart::range() const {
  QPolygonF places;
  for (const Point& point : points_) places << point.place;
  const QRectF tight = places.boundingRect();
  const auto room = [](double size, double end) { return size > 0 ? size / 12 : std::max(std::abs(end) / 20, 1e-3); };
  const double x = room(tight.width(), tight.right()), y = room(tight.height(), tight.bottom());
  return tight.adjusted(-x, -y, x, y);
}

QPointF TradeOffChart::toPixels(QPointF place) const {
  const QRectF from = range(), to = plot();
  return {to.left() + to.width() * (place.x() - from.left()) / from.width(),
          to.bottom() - to.height() * (place.y() - from.top()) / from.height()};
}

void TradeOffChart::paintAxes(QPainter& painter) const {
  const QRectF area = plot(), shown = range();
  const int line = fontMetrics().height();
  const double rise = roundSpacing(shown.height() * 2.2 * line / area.height());
  for (auto tick = static_cast<int64_t>(std::ceil(shown.top() / rise)); tick * rise <= shown.bottom(); ++tick)
    paintGridLine(painter, area, toPixels({0, tick * rise}).y(), upward_.format(tick * rise), palette());
  painter.setPen(toneColor(Tone::Muted, palette()));
  const double run = roundSpacing(shown.width() * 4.5 * line / area.width());
  for (auto tick = static_cast<int64_t>(std::ceil(shown.left() / run)); tick * run <= shown.right(); ++tick)
    painter.drawText(QRectF(toPixels({tick * run, 0}).x() - 60, area.bottom() + 3, 120, line), Qt::AlignCenter,
                     across_.format(tick * run));
  painter.drawText(QRectF(area.left(), area.bottom() + line + 4, area.width(), line), Qt::AlignCenter, across_.title);
  painter.drawText(QRectF(8, 4, width(), line), upward_.title);
}

void TradeOffChart::paintEvent(QPaintEvent* /*event*/) {
  if (points_.empty()) return;
  QPainter painter(this);
  paintAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  if (const double y = toPixels({0, limit_.value_or(0)}).y(); limit_ && y >= plot().top() && y <= plot().bottom()) {
    painter.setPen(QPen(toneColor(Tone::Bad, palette()), 1, Qt::DashLine));
    painter.drawLine(QLineF(plot().left(), y, plot().right(), y));
  }
  const QColor accent = toneColor(Tone::Accent, palette());
  QPolygonF pixels;
  for (const Point& point : points_) pixels << toPixels(point.place);
  painter.setPen(QPen(accent, 1.5));
  if (isCurve_) painter.drawPolyline(pixels);
  std::vector<QRectF> labels;
  for (int i = 0; i < pixels.size(); ++i) {
    painter.setPen(QPen(i == chosen_ ? palette().text().color() : accent, 1.5));
    painter.setBrush(points_[i].isRuledOut ? palette().base() : accent);
    const double radius = i == chosen_ ? 6 : 3.5;
    painter.drawEllipse(pixels[i], radius, radius);
    if (isCurve_ && i != chosen_) continue;
    QRectF label(pixels[i] + QPointF(10, -2), fontMetrics().size(0, points_[i].label));
    if (label.right() > width()) label.moveRight(pixels[i].x() - 10);
    if (isCurve_ || label.bottom() > plot().bottom()) label.moveBottom(pixels[i].y() - 2);
    if (std::ranges::any_of(labels, [&](const QRectF& other) { return other.intersects(label); })) continue;
    painter.setPen(palette().text().color());
    painter.drawText(labels.emplace_back(label), Qt::TextDontClip, points_[i].label);
  }
}

void TradeOffChart::mousePressEvent(QMouseEvent* event) {
  const auto nearest = std::ranges::min_element(
      points_, {}, [&](const Point& point) { return QLineF(toPixels(point.place), event->position()).length(); });
  choose(static_cast<int>(nearest - points_.begin()));
}

void TradeOffChart::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)
    return choose(chosen_ + (event->key() == Qt::Key_Left ? -1 : 1));
  QWidget::keyPressEvent(event);
}

}  // namespace flatlens

#include "views/quantize/range_view.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QPainter>
#include <QPalette>

#include "views/theme/theme.h"

namespace flatlens {

RangeView::RangeView() {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  setFocusPolicy(Qt::StrongFocus);
  setAccessibleName("The tensor's values and range");
}

void RangeView::show(Observed seen, ValueRange range) {
  seen_ = std::move(seen);
  axis_ = range_ = range;
  axis_.include(seen_.range);
  const float room = (axis_.high - axis_.low) / 16;
  axis_ = {axis_.low - room, axis_.high + room};
  setCursor(Qt::SizeHorCursor);
  update();
}

void RangeView::showNotice(const QString& text) {
  seen_ = {};
  notice_ = text;
  unsetCursor();
  update();
}

QRectF RangeView::plot() const {
  return rect().adjusted(12, fontMetrics().height() + 10, -12, -fontMetrics().height() - 8);
}

double RangeView::pixelOf(float value) const {
  return plot().left() + plot().width() * (value - axis_.low) / (axis_.high - axis_.low);
}

void RangeView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QColor muted = toneColor(Tone::Muted, palette()), accent = toneColor(Tone::Accent, palette());
  painter.setPen(muted);
  if (seen_.counts.empty()) return painter.drawText(plot(), Qt::AlignCenter | Qt::TextWordWrap, notice_);
  const QRectF area = plot();
  const double tallest = std::log1p(std::max<int64_t>(std::ranges::max(seen_.counts), 1));
  const float step = (seen_.range.high - seen_.range.low) / seen_.counts.size();
  int64_t clipped = 0, total = 0;
  for (size_t bin = 0; bin < seen_.counts.size(); ++bin) {
    const float middle = seen_.range.low + (bin + 0.5F) * step;
    const bool isClipped = middle < range_.low || middle > range_.high;
    const double tall = area.height() * std::log1p(seen_.counts[bin]) / tallest;
    painter.fillRect(
        QRectF(pixelOf(middle - step / 2), area.bottom() - tall, std::max(pixelOf(step) - pixelOf(0), 1.0), tall),
        isClipped ? toneColor(Tone::Bad, palette()) : accent);
    clipped += isClipped ? seen_.counts[bin] : 0;
    total += seen_.counts[bin];
  }
  painter.drawText(QRectF(area.left(), 4, area.width(), fontMetrics().height()),
                   QString("%1% of the values other than 0 are clipped (log scale)")
                       .arg(100.0 * clipped / std::max<int64_t>(total, 1), 0, 'f', 2));
  painter.setPen(palette().text().color());
  for (const float end : {range_.low, range_.high}) {
    painter.fillRect(QRectF(pixelOf(end) - 1, area.top(), 2, area.height() + 3), palette().text());
    painter.fillRect(QRectF(pixelOf(end) - 4, area.center().y() - 10, 8, 20), palette().text());
    painter.drawText(QRectF(pixelOf(end) - 50, area.bottom() + 4, 100, fontMetrics().height()), Qt::AlignCenter,
                     QString::number(end, 'g', 3));
  }
}

/// A range includes zero, and is never empty.
void RangeView::moveEnd(double pixel) {
  const auto value =
      static_cast<float>(axis_.low + (axis_.high - axis_.low) * (pixel - plot().left()) / plot().width());
  ValueRange moved = range_;
  moved.*held_ = held_ == &ValueRange::low ? std::min(value, 0.0F) : std::max(value, 0.0F);
  if (moved.low < moved.high) range_ = moved;
  update();
}

void RangeView::mousePressEvent(QMouseEvent* event) {
  if (!seen_.counts.empty())
    held_ = event->position().x() < pixelOf((range_.low + range_.high) / 2) ? &ValueRange::low : &ValueRange::high;
}

void RangeView::mouseMoveEvent(QMouseEvent* event) {
  if (held_) moveEnd(event->position().x());
}

void RangeView::mouseReleaseEvent(QMouseEvent* /*event*/) {
  if (std::exchange(held_, nullptr)) emit rangeChosen(range_);
}

void RangeView::keyPressEvent(QKeyEvent* event) {
  if (seen_.counts.empty() || (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right))
    return QWidget::keyPressEvent(event);
  held_ = event->modifiers().testFlag(Qt::ShiftModifier) ? &ValueRange::low : &ValueRange::high;
  moveEnd(pixelOf(range_.*held_) + plot().width() / (event->key() == Qt::Key_Left ? -40 : 40));
  mouseReleaseEvent(nullptr);
}

}  // namespace flatlens

#include "views/inspector/histogram_view.h"

#include <QMouseEvent>
#include <QPainter>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/inspector/colour_scale.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {

HistogramView::HistogramView() {
  setMouseTracking(true);
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
}

void HistogramView::setHistogram(Histogram histogram, double step) {
  histogram_ = std::move(histogram);
  step_ = step;
  tallest_ = histogram_.counts.empty() ? 0 : std::ranges::max(histogram_.counts);
  hoveredBin_ = -1;
  update();
}

void HistogramView::setLogarithmic(bool logarithmic) {
  logarithmic_ = logarithmic;
  update();
}

QRectF HistogramView::plotArea() const {
  const QFontMetrics metrics = fontMetrics();
  return rect().adjusted(metrics.horizontalAdvance(groupedNumber(tallest_)) + 16, 14, -24, -metrics.height() - 12);
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  if (tallest_ == 0) return;
  QPainter painter(this);
  const QRectF plot = plotArea();
  const auto heightOf = [&](double count) {
    return plot.height() * (logarithmic_ ? std::log1p(count) / std::log1p(tallest_) : count / tallest_);
  };
  const auto spacing = static_cast<int64_t>(std::max(1.0, roundSpacing(tallest_ * 36 / std::max(plot.height(), 36.0))));
  for (int64_t count = 0; count <= tallest_;
       count = logarithmic_ ? std::max<int64_t>(1, count * 10) : count + spacing) {
    const int y = qRound(plot.bottom() - heightOf(count));
    painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), toneColor(Tone::Line, palette()));
    painter.setPen(toneColor(Tone::Muted, palette()));
    if (count > 0)
      painter.drawText(QRectF(0, y - 10, plot.left() - 6, 20), Qt::AlignRight | Qt::AlignVCenter, groupedNumber(count));
  }
  const double width = plot.width() / histogram_.counts.size();
  for (int bin = 0; bin < std::ssize(histogram_.counts); ++bin) {
    if (histogram_.counts[bin] == 0) continue;
    // A lone outlier must stay visible beside millions.
    const double tall = std::max(2.0, heightOf(histogram_.counts[bin]));
    painter.fillRect(QRectF(plot.left() + bin * width, plot.bottom() - tall, width - (width >= 4 ? 1 : 0), tall),
                     bin == hoveredBin_ ? palette().text() : palette().highlight());
  }
  paintValueAxis(painter);
}

void HistogramView::paintValueAxis(QPainter& painter) const {
  const QRectF plot = plotArea();
  const auto label = [&](double x, double value) {
    painter.fillRect(QRectF(x, plot.bottom(), 1, 4), toneColor(Tone::Muted, palette()));
    painter.drawText(QRectF(x - 60, plot.bottom() + 5, 120, 20), Qt::AlignHCenter | Qt::AlignTop, shortNumber(value));
  };
  const int most = std::max(2, static_cast<int>(plot.width() / 80));
  double spacing = histogram_.high / most - histogram_.low / most;
  if (!std::isnormal(spacing)) return label(plot.center().x(), histogram_.low);
  spacing = roundSpacing(step_ == 1 ? std::max(spacing, 1.0) : spacing);
  for (int tick = 0; tick <= most; ++tick) {
    const double value = (std::ceil(histogram_.low / spacing) + tick) * spacing;
    if (value > histogram_.high) break;
    label(plot.left() + plot.width() * shareOfRange(value, histogram_.low, histogram_.high), value);
  }
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
  const QRectF plot = plotArea();
  const double share = (event->position().x() - plot.left()) / plot.width();
  if (tallest_ == 0 || !(share >= 0 && share < 1)) return leaveEvent(event);
  hoveredBin_ = static_cast<int>(share * histogram_.counts.size());
  const auto snapped = [&](double value) { return step_ > 0 ? std::round(value / step_) * step_ + 0.0 : value; };
  const QString low = shortNumber(snapped(histogram_.edge(hoveredBin_) + step_ / 2));
  const QString high = shortNumber(snapped(histogram_.edge(hoveredBin_ + 1) - step_ / 2));
  emit hovered((low == high ? low : low + " to " + high) + ": " + countText(histogram_.counts[hoveredBin_], "element"));
  update();
}

void HistogramView::leaveEvent(QEvent* /*event*/) {
  hoveredBin_ = -1;
  emit hovered({});
  update();
}

}  // namespace flatlens

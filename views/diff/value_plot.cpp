#include "views/diff/value_plot.h"

#include <cmath>

#include <QPainter>

#include "views/diff/diff_marks.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

constexpr int histogramBins = 64;
constexpr int64_t mostMapCells = 96;
constexpr double captionHeight = 20;

}  // namespace

ValuePlotData::ValuePlotData(const Both<RealValues>& values, bool isPicture, const Progress& progress) {
  const TensorStatistics a = tensorStatistics(values[SideA], progress), b = tensorStatistics(values[SideB], progress);
  for (const Side side : bothSides)
    histograms[side] = histogram(values[side], std::min(a.min, b.min), std::max(a.max, b.max), histogramBins, progress);

  Shape shape = values[SideB].stored().shape();
  std::erase(shape, 1);
  const int64_t count = values[SideB].stored().size();
  if (count == 0) return;
  const int64_t rows = shape.size() > 1 ? shape[0] : 1;
  const int64_t columns = isPicture && shape.size() > 2 ? shape[1] : count / rows;
  const int64_t depth = count / rows / columns;
  size = {static_cast<int>(std::min(columns, 2 * mostMapCells)), static_cast<int>(std::min(rows, mostMapCells))};
  map.resize(static_cast<size_t>(size.width()) * size.height());
  constexpr int64_t chunk = 4096;
  Both<std::vector<double>> reals;
  for (int64_t first = 0; first < count; first += chunk) {
    progress.throwIfCancelled();
    for (const Side side : bothSides) {
      reals[side].resize(std::min(chunk, count - first));
      values[side].read(first, reals[side]);
    }
    for (int64_t i = 0; i < std::ssize(reals[SideA]); ++i) {
      const double x = reals[SideA][i], y = reals[SideB][i];
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      const double difference = std::isnan(y - x) ? INFINITY : y - x;
      const int64_t place = (first + i) / depth;
      double& cell =
          map[place / columns * size.height() / rows * size.width() + place % columns * size.width() / columns];
      if (std::abs(difference) > std::abs(cell)) cell = difference;
      if (std::isfinite(difference)) largest = std::max(largest, std::abs(difference));
    }
  }
}

void ValuePlot::setData(std::optional<ValuePlotData> data) {
  data_ = std::move(data);
  update();
}

void ValuePlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  if (!data_) return;
  const QRectF area = QRectF(rect()).adjusted(10, 4, -10, -4);
  paintHistograms(painter, {area.topLeft(), QSizeF(area.width(), area.height() / 2)});
  paintMap(painter, area.adjusted(0, area.height() / 2 + 4, 0, 0));
}

void ValuePlot::paintHistograms(QPainter& painter, const QRectF& area) const {
  const QRectF plot = area.adjusted(0, captionHeight, 0, -captionHeight);
  const auto& [a, b] = data_->histograms;
  const auto most = static_cast<double>(std::max({std::ranges::max(a.counts), std::ranges::max(b.counts), int64_t{1}}));
  painter.setRenderHint(QPainter::Antialiasing);
  for (const Side side : bothSides) {
    QPolygonF outline{plot.bottomLeft()};
    for (int bin = 0; bin < histogramBins; ++bin) {
      // The root keeps the tails visible beside the spike that an activation makes at zero.
      const double y = plot.bottom() - plot.height() * std::sqrt(data_->histograms[side].counts[bin] / most);
      for (const int edge : {bin, bin + 1}) outline << QPointF(plot.left() + plot.width() * edge / histogramBins, y);
    }
    outline << plot.bottomRight();
    QColor colour = sideColour(side, palette());
    painter.setPen(QPen(colour, 1.2, side == SideA ? Qt::SolidLine : Qt::DotLine));
    painter.drawText(area.adjusted(0, 0, side == SideA ? -56 : 0, 0), Qt::AlignRight | Qt::AlignTop,
                     side == SideA ? "— A" : "··· B");
    colour.setAlphaF(0.3F);
    painter.setBrush(colour);
    painter.drawPolygon(outline);
  }
  painter.setPen(toneColor(Tone::Muted, palette()));
  painter.drawText(area, Qt::AlignLeft | Qt::AlignTop, "Real values (√count)");
  painter.drawText(area, Qt::AlignLeft | Qt::AlignBottom, QString::number(a.low, 'g', 4));
  painter.drawText(area, Qt::AlignRight | Qt::AlignBottom, QString::number(a.high, 'g', 4));
}

void ValuePlot::paintMap(QPainter& painter, const QRectF& area) const {
  if (data_->map.empty()) return;
  QImage image(data_->size, QImage::Format_RGB32);
  const QColor base = palette().base().color();
  const Both<QColor> ends{sideColour(SideA, palette()), sideColour(SideB, palette())};
  for (int i = 0; i < std::ssize(data_->map); ++i) {
    const double cell = data_->map[i];
    const double share = cell == 0 ? 0 : std::min(std::abs(cell) / data_->largest, 1.0);
    image.setPixelColor(i % image.width(), i / image.width(), blend(base, ends[cell > 0], share));
  }
  const QRectF plot = area.adjusted(0, captionHeight, 0, 0);
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.drawImage(plot, image);
  painter.setBrush(Qt::NoBrush);
  painter.setPen(toneColor(Tone::Line, palette()));
  painter.drawRect(plot);
  painter.setPen(toneColor(Tone::Muted, palette()));
  const bool same = std::ranges::count(data_->map, 0.0) == std::ssize(data_->map);
  painter.drawText(area, Qt::AlignLeft | Qt::AlignTop, same ? "No difference" : "B − A");
  if (same) return;
  const QString largest = QString::number(data_->largest, 'g', 3);
  const QString above = "■ +" + largest;
  painter.setPen(ends[SideB]);
  painter.drawText(area, Qt::AlignRight | Qt::AlignTop, above);
  painter.setPen(ends[SideA]);
  painter.drawText(area.adjusted(0, 0, -fontMetrics().horizontalAdvance(above) - 12, 0), Qt::AlignRight | Qt::AlignTop,
                   "■ −" + largest);
}

}  // namespace flatlens

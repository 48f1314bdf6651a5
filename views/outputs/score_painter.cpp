#include <QLineF>
#include <QPainter>
#include <QPalette>
#include <QPen>
#include <QPolygonF>

#include "views/document/plain_text.h"
#include "views/outputs/output_painter.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

struct TimeAxis {
  TimeAxis(const QRectF& area, const ScorePlot& plot)
      : frame(area.adjusted(56, 34, -16, -28)),
        end(std::max({plot.times.back(),
                      plot.sound ? static_cast<double>(plot.sound->samples.size()) / plot.sound->rate : 0, 1e-3})) {}

  double x(double time) const { return frame.left() + frame.width() * time / end; }

  QRectF frame;
  double end;
};

void paintWaveform(QPainter& painter, const QRectF& band, std::span<const float> samples, const QColor& colour) {
  const auto [lowest, highest] = std::ranges::minmax(samples);
  const double gain = band.height() / 2 / std::max({-lowest, highest, 1e-3F});
  const auto columns = static_cast<size_t>(std::max(band.width(), 1.0));
  painter.setPen(colour);
  for (size_t column = 0; column < columns; ++column) {
    const size_t first = column * samples.size() / columns;
    const auto [low, high] = std::ranges::minmax(
        samples.subspan(first, std::max<size_t>((column + 1) * samples.size() / columns - first, 1)));
    painter.drawLine(QLineF(0, -high * gain, 0, 0.5 - low * gain).translated(band.left() + column, band.center().y()));
  }
}

void paintCurves(QPainter& painter, const TimeAxis& axis, const QRectF& band, const ScorePlot& plot,
                 const QPalette& palette) {
  double low = 0, high = 0;
  for (const ScorePlot::Curve& curve : plot.curves)
    std::tie(low, high) =
        std::pair(std::min(low, std::ranges::min(curve.values)), std::max(high, std::ranges::max(curve.values)));
  if (low == 0 && high <= 1) high = 1;
  const auto y = [&](double value) { return band.bottom() - band.height() * (value - low) / (high - low); };
  const double spacing = roundSpacing((high - low) / 5);
  for (int line = static_cast<int>(std::ceil(low / spacing)); line * spacing <= high; ++line)
    paintGridLine(painter, band, y(line * spacing), QString::number(line * spacing), palette);
  painter.setRenderHint(QPainter::Antialiasing);
  QPointF legend(band.left(), band.top() - 14);
  for (int index = 0; const ScorePlot::Curve& curve : plot.curves) {
    const QColor colour = classColour(5 + index++).darker(isDarkPalette(palette) ? 100 : 135);
    QPolygonF points;
    for (size_t i = 0; i < plot.times.size(); ++i) points << QPointF(axis.x(plot.times[i]), y(curve.values[i]));
    painter.setPen(QPen(colour, 2));
    // Qt strokes one long wide line very slowly.
    for (qsizetype i = 1; i < points.size(); ++i) painter.drawLine(points[i - 1], points[i]);
    painter.setPen(QPen(colour, 6, Qt::SolidLine, Qt::RoundCap));
    if (points.size() < 60) painter.drawPoints(points);
    painter.drawLine(legend + QPointF(3, -4), legend + QPointF(12, -4));
    painter.setPen(palette.text().color());
    painter.drawText(legend + QPointF(20, 0), displayText(curve.label));
    legend.rx() += 40 + painter.fontMetrics().horizontalAdvance(displayText(curve.label));
  }
}

}  // namespace

void paintScores(QPainter& painter, const QRectF& area, const ScorePlot& plot, const QPalette& palette) {
  const TimeAxis axis(area, plot);
  QRectF scores = axis.frame;
  if (plot.sound) {
    scores.setHeight(axis.frame.height() * 0.66);
    paintWaveform(painter, axis.frame.adjusted(0, scores.height() + 14, 0, 0), plot.sound->samples,
                  toneColor(Tone::Muted, palette));
  }
  painter.setPen(toneColor(Tone::Muted, palette));
  const double spacing = std::max(roundSpacing(axis.end / 10), plot.sound ? 0.0 : 1.0);
  for (int tick = 0; tick * spacing <= axis.end; ++tick)
    painter.drawText(QRectF(axis.x(tick * spacing) - 40, axis.frame.bottom() + 4, 80, 20), Qt::AlignCenter,
                     QString::number(tick * spacing) + (plot.sound ? " s" : ""));
  if (plot.heat)
    painter.drawImage(scores, imageOfHeat(*plot.heat));
  else
    paintCurves(painter, axis, scores, plot, palette);
}

size_t sampleAtPlace(const QRectF& area, const ScorePlot& plot, double x) {
  const TimeAxis axis(area, plot);
  return std::ranges::min_element(plot.times, {}, [&](double time) { return std::abs(axis.x(time) - x); }) -
         plot.times.begin();
}

}  // namespace flatlens

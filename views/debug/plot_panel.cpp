#include "views/debug/plot_panel.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "views/document/entity_text.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {

std::pair<double, double> finiteRangeOf(std::span<const TracePoint> points) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const TracePoint& point : points) {
    if (std::isfinite(point.min)) low = std::min(low, point.min);
    if (std::isfinite(point.max)) high = std::max(high, point.max);
  }
  return low <= high ? std::pair(low, high) : std::pair(0.0, 0.0);
}

PlotPanel::PlotPanel(Workbench& workbench) : SessionPanel(workbench) {
  setMouseTracking(true);
  setMinimumSize(200, 140);
}

void PlotPanel::plot(TensorRef tensor, std::optional<int64_t> element) {
  documentReplaced();
  tensor_ = tensor;
  if (element) element_ = {*element};
  workbench().showDock(this);
  invalidate();
}

void PlotPanel::documentReplaced() {
  tensor_.reset();
  element_.clear();
  points_.clear();
  tracedExtent_.reset();
}

void PlotPanel::refresh() {
  constexpr size_t mostPoints = 2000;
  update();
  const RunSnapshot* run = currentRun();
  if (!run || !tensor_ || !run->model->find(*tensor_)) {
    points_.clear();
    tracedExtent_.reset();
    return;
  }
  if (session()->isBusy() || tracedExtent_ == std::pair(run->revision, run->furthest)) return;
  tracedExtent_ = {run->revision, run->furthest};
  const auto traced = std::make_shared<std::vector<TracePoint>>();
  session()->ask(
      [traced, tensor = *tensor_, element = element_](Debugger& debugger, const Progress& progress) {
        *traced = traceValue(debugger.timeline(), tensor, element, mostPoints, progress);
      },
      [this, traced, tensor = tensor_, element = element_, asked = document()] {
        if (asked == document() && tensor == tensor_ && element == element_) points_ = std::move(*traced);
      });
}

QRectF PlotPanel::plotArea() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("-0.000e+00") + 12, 2 * line + 4, -16, -line - 12);
}

double PlotPanel::xOf(size_t point) const {
  const QRectF area = plotArea();
  return points_.size() == 1 ? area.center().x() : area.left() + area.width() * point / (points_.size() - 1);
}

size_t PlotPanel::pointAt(double x) const {
  return std::lround(std::clamp((x - plotArea().left()) / plotArea().width(), 0.0, 1.0) * (points_.size() - 1));
}

QString PlotPanel::placeText(const TracePoint& point) const {
  QStringList parts;
  if (points_.back().invocation > 0 || !point.iteration) parts << QString("invocation %1").arg(point.invocation + 1);
  if (point.iteration) parts << QString("iteration %1").arg(*point.iteration);
  return parts.join(", ") + (point.count > 1 ? QString(" and the next %1").arg(point.count - 1) : "");
}

void PlotPanel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const RunSnapshot* run = currentRun();
  painter.setPen(toneColor(Tone::Muted, palette()));
  if (points_.empty() || !run) {
    painter.drawText(
        rect().adjusted(8, 8, -8, -8), Qt::AlignCenter | Qt::TextWordWrap,
        tensor_ ? "The tensor has had no value yet." : "Right-click an edge and choose Plot Over the Run.");
    return;
  }
  const auto [low, high] = finiteRangeOf(points_);
  const QRectF area = plotArea();
  const auto yOf = [&area, low = low, high = high](double value) {
    return high > low ? area.bottom() - area.height() * (value - low) / (high - low) : area.center().y();
  };
  const int line = fontMetrics().height();
  for (const double value : {low, (low + high) / 2, high})
    paintGridLine(painter, area, yOf(value), QString::number(value, 'g', 4), palette());
  const QRectF axis(area.left(), area.bottom() + 6, area.width(), line);
  painter.drawText(axis, Qt::AlignLeft, placeText(points_.front()));
  if (points_.size() > 1) painter.drawText(axis, Qt::AlignRight, placeText(points_.back()));
  const bool band = std::ranges::any_of(points_, [](const TracePoint& point) { return point.min < point.max; });
  const QString subject = !element_.empty() ? QString(", element %1").arg(element_[0])
                          : band            ? ": mean, and lowest to highest"
                                            : "";
  painter.setPen(palette().text().color());
  painter.drawText(QRectF(8, 6, width() - 16, line),
                   fontMetrics().elidedText(tensorTitle(*run->model, *tensor_) + subject, Qt::ElideLeft, width() - 16));

  painter.setRenderHint(QPainter::Antialiasing);
  QPolygonF means, outline;
  for (size_t i = 0; i < points_.size(); ++i) {
    const TracePoint& point = points_[i];
    if (std::isfinite(point.mean)) {
      means << QPointF(xOf(i), yOf(point.mean));
      outline.prepend({xOf(i), yOf(point.min)});
      outline.append({xOf(i), yOf(point.max)});
    } else {
      painter.setPen(toneColor(Tone::Bad, palette()));
      painter.drawText(QRectF(xOf(i) - line, area.top() - line, 2 * line, line), Qt::AlignCenter, "×");
    }
  }
  const QColor accent = toneColor(Tone::Accent, palette());
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(accent.red(), accent.green(), accent.blue(), 45));
  painter.drawPolygon(outline);
  painter.setPen(QPen(accent, 1.5));
  painter.drawPolyline(means);
  painter.setPen(QPen(accent, 5, Qt::SolidLine, Qt::RoundCap));
  if (means.size() < area.width() / 8) painter.drawPoints(means);

  const auto later = std::ranges::upper_bound(points_, run->time + run->pause.hasRun, {}, &TracePoint::time);
  if (later == points_.begin()) return;
  const double now = xOf(later - points_.begin() - 1);
  painter.setPen(QPen(toneColor(Tone::Warning, palette()), 1.5, Qt::DashLine));
  painter.drawLine(QPointF(now, area.top()), QPointF(now, area.bottom()));
}

void PlotPanel::mouseMoveEvent(QMouseEvent* event) {
  if (points_.empty()) return;
  const TracePoint& point = points_[pointAt(event->position().x())];
  const QString spread =
      point.min < point.max ? QString(" (%1 … %2)").arg(shortNumber(point.min), shortNumber(point.max)) : "";
  QToolTip::showText(event->globalPosition().toPoint(), placeText(point) + '\n' + shortNumber(point.mean) + spread,
                     this);
}

void PlotPanel::mousePressEvent(QMouseEvent* event) {
  if (!points_.empty() && event->button() == Qt::LeftButton)
    session()->seek(points_[pointAt(event->position().x())].time);
}

}  // namespace flatlens

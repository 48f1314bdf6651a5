#include "views/diff/error_chart.h"

#include <cmath>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "views/diff/diff_marks.h"
#include "views/document/plain_text.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

QRectF chartPlot(const QRectF& area) { return area.adjusted(54, 30, -12, -22); }

/// Decibels from the top of the plot to its bottom, in whole steps.
struct DecibelAxis {
  explicit DecibelAxis(const NumericComparison& numbers) {
    constexpr double lowest = -20, highest = 160, widestSpan = 50;
    double least = highest;
    double most = lowest;
    for (const TensorError& tensor : numbers.tensors)
      for (const ErrorStats* stats : {&tensor.local, &tensor.accumulated})
        if (stats->differing > 0) {
          least = std::min(least, std::max(stats->sqnr(), lowest));
          most = std::max(most, stats->sqnr());
        }
    if (least == highest && most == lowest) least = most = 0;
    top = step * std::floor(least / step);
    bottom = step * (std::floor(std::min(most, least + widestSpan) / step) + 1);
  }

  double y(double decibels, const QRectF& plot) const {
    return plot.top() + plot.height() * (std::clamp(decibels, top, bottom) - top) / (bottom - top);
  }

  static constexpr double step = 10;
  double top;
  double bottom;
};

void paintChartLegend(QPainter& painter, QPointF at, const std::vector<std::tuple<QString, QColor, QString>>& entries,
                      const QColor& ink) {
  for (const auto& [symbol, colour, text] : entries) {
    painter.setPen(colour);
    painter.drawText(at, symbol);
    painter.setPen(ink);
    painter.drawText(at + QPointF(16, 0), text);
    at.rx() += painter.fontMetrics().horizontalAdvance(text) + 32;
  }
}

class ErrorChart : public QWidget {
 public:
  explicit ErrorChart(ComparisonState& state) : state_(state) {
    setMouseTracking(true);
    setAccessibleName("Error by layer");
    connect(&state, &ComparisonState::numbersChanged, this, qOverload<>(&QWidget::update));
    connect(&state, &ComparisonState::selectionChanged, this, qOverload<>(&QWidget::update));
  }

  QSize minimumSizeHint() const override { return {260, 130}; }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (!state_.numbers()) return;
    const std::vector<TensorError>& tensors = state_.numbers()->tensors;
    const auto selected =
        std::ranges::find_if(tensors, [&](const TensorError& tensor) { return state_.isSelected(tensor); });
    paintErrorChart(painter, rect(), *state_.numbers(), palette(),
                    selected != tensors.end() ? std::optional<size_t>(selected - tensors.begin()) : std::nullopt);
  }

  void mousePressEvent(QMouseEvent* event) override {
    if (const TensorError* tensor = tensorAt(event->position().x())) state_.reveal(*tensor);
  }

  void mouseMoveEvent(QMouseEvent* event) override {
    const TensorError* tensor = tensorAt(event->position().x());
    if (!tensor) return QToolTip::hideText();
    const std::string text =
        fmt::format("{}\nLocal: {}\nAccumulated: {}", entityTitle(state_.comparison().model(SideB), tensor->subject()),
                    tensor->local.count > 0 ? sqnrText(tensor->local.sqnr()) : "not measured",
                    sqnrText(tensor->accumulated.sqnr()));
    QToolTip::showText(event->globalPosition().toPoint(), plainToolTip(toQt(text)), this);
  }

 private:
  const TensorError* tensorAt(double x) const {
    const QRectF plot = chartPlot(rect());
    if (!state_.numbers() || state_.numbers()->tensors.empty() || x < plot.left() || x >= plot.right()) return nullptr;
    const std::vector<TensorError>& tensors = state_.numbers()->tensors;
    const auto indexAt = [&](double at) {
      return std::min(static_cast<size_t>((at - plot.left()) / plot.width() * tensors.size()), tensors.size() - 1);
    };
    return &*std::ranges::min_element(tensors.begin() + indexAt(x), tensors.begin() + indexAt(x + 1) + 1, {},
                                      [](const TensorError& tensor) { return tensor.local.sqnr(); });
  }

  ComparisonState& state_;
};

}  // namespace

void paintErrorChart(QPainter& painter, const QRectF& area, const NumericComparison& numbers, const QPalette& palette,
                     std::optional<size_t> selected) {
  const QRectF plot = chartPlot(area);
  const DecibelAxis axis(numbers);
  const QColor muted = toneColor(Tone::Muted, palette), bad = toneColor(Tone::Bad, palette);
  const QColor bars = sideColour(SideB, palette), line = sideColour(SideA, palette);
  const size_t count = numbers.tensors.size();
  const double slot = plot.width() / static_cast<double>(std::max<size_t>(count, 1));
  const auto centre = [&](size_t index) { return plot.left() + slot * (static_cast<double>(index) + 0.5); };

  painter.setRenderHint(QPainter::Antialiasing);
  if (selected)
    painter.fillRect(
        QRectF(centre(*selected) - std::max(slot, 3.0) / 2, plot.top(), std::max(slot, 3.0), plot.height()),
        blend(palette.base().color(), palette.highlight().color(), 0.25));
  const int steps = static_cast<int>((axis.bottom - axis.top) / DecibelAxis::step);
  for (int i = 0; i <= steps; i += plot.height() / steps < 15 ? 2 : 1) {
    const double decibels = axis.top + i * DecibelAxis::step, y = std::round(axis.y(decibels, plot)) + 0.5;
    paintGridLine(painter, plot, y, QString("%1 dB").arg(decibels), palette);
  }
  painter.drawText(QRectF(plot.left(), plot.bottom(), plot.width(), 22), Qt::AlignCenter,
                   "Layers of B, in the order they run");

  // Where layers share a pixel, the worst of them shows.
  const size_t perColumn = static_cast<size_t>(std::ceil(1 / slot));
  const double barWidth = std::clamp(slot * 0.7, 1.0, 28.0);
  QPolygonF accumulated;
  for (size_t first = 0; first < count; first += perColumn) {
    Both<double> worst{axis.bottom, axis.bottom};
    for (size_t i = first; i < std::min(first + perColumn, count); ++i)
      worst = {std::min(worst[0], numbers.tensors[i].local.sqnr()),
               std::min(worst[1], numbers.tensors[i].accumulated.sqnr())};
    if (const double y = axis.y(worst[0], plot); y < plot.bottom())
      painter.fillRect(QRectF(centre(first) - barWidth / 2, y, barWidth, plot.bottom() - y), bars);
    accumulated << QPointF(centre(first), axis.y(worst[1], plot));
  }
  painter.setPen(QPen(line, 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(accumulated);
  if (numbers.firstDivergence) {
    const double x = centre(*numbers.firstDivergence);
    painter.setPen(QPen(bad, 1, Qt::DashLine));
    painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()));
    painter.drawText(QRectF(x - 10, plot.top() - 12, 20, 16), Qt::AlignCenter, "▼");
  }
  paintChartLegend(painter, {plot.left(), area.top() + 15},
                   {{"■", bars, "Local"}, {"—", line, "Accumulated"}, {"▼", bad, "First divergence"}}, muted);
}

QWidget* makeErrorChart(ComparisonState& state) { return new ErrorChart(state); }

}  // namespace flatlens

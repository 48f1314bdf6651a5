#pragma once

#include "core/tools/debug/inspection.h"
#include "views/debug/session_panel.h"

namespace flatlens {

/// What the plot's axis spans.
std::pair<double, double> finiteRangeOf(std::span<const TracePoint> points);

/// The values that a tensor or one element has taken in the run. A click goes to that step.
class PlotPanel : public SessionPanel {
  Q_OBJECT

 public:
  explicit PlotPanel(Workbench& workbench);

  void plot(TensorRef tensor, std::optional<int64_t> element = {});
  const std::vector<TracePoint>& points() const { return points_; }

 private:
  void refresh() override;
  void documentReplaced() override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  QRectF plotArea() const;
  double xOf(size_t point) const;
  size_t pointAt(double x) const;
  QString placeText(const TracePoint& point) const;

  std::optional<TensorRef> tensor_;
  std::vector<int64_t> element_;
  std::vector<TracePoint> points_;
  std::optional<std::pair<uint64_t, uint64_t>> tracedExtent_;  ///< the run's revision and furthest step
};

}  // namespace flatlens

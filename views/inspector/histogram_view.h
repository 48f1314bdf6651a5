#pragma once

#include <QWidget>

#include "core/analysis/tensor_statistics.h"

namespace flatlens {

class HistogramView : public QWidget {
  Q_OBJECT

 public:
  HistogramView();

  /// `step` is as in `ShownValues`: bins are then named by the values they hold, not by their edges.
  void setHistogram(Histogram histogram, double step);
  const Histogram& histogram() const { return histogram_; }
  void setLogarithmic(bool logarithmic);

 signals:
  /// Empty where there is no bin.
  void hovered(const QString& description);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QRectF plotArea() const;
  void paintValueAxis(QPainter& painter) const;

  Histogram histogram_;
  double step_ = 0;
  int64_t tallest_ = 0;
  int hoveredBin_ = -1;
  bool logarithmic_ = false;
};

}  // namespace flatlens

#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"

namespace flatlens {

/// SQNR by layer, with the worst at the top: bars for the local error, and a line for the accumulated.
void paintErrorChart(QPainter& painter, const QRectF& area, const NumericComparison& numbers, const QPalette& palette,
                     std::optional<size_t> selected = {});

/// A click on a layer reveals it.
class ErrorChart : public QWidget {
  Q_OBJECT

 public:
  explicit ErrorChart(ComparisonState& state);

  QSize minimumSizeHint() const override { return {260, 130}; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  const TensorError* tensorAt(double x) const;

  ComparisonState& state_;
};

}  // namespace flatlens

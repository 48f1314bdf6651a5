#pragma once

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QWidget>

#include "core/tools/quantize/ranges.h"

namespace flatlens {

/// The values that a tensor took on the samples, under its quantized range. Drag an end of that, or move the upper
/// one with the arrow keys and the lower one with Shift.
class RangeView : public QWidget {
  Q_OBJECT

 public:
  RangeView();
  void show(Observed seen, ValueRange range);
  /// In place of a histogram.
  void showNotice(const QString& text);
  double pixelOf(float value) const;
  QSize minimumSizeHint() const override { return {240, 130}; }

 signals:
  void rangeChosen(flatlens::ValueRange range);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QRectF plot() const;
  void moveEnd(double pixel);

  Observed seen_;
  ValueRange range_, axis_;
  float ValueRange::*held_ = nullptr;
  QString notice_;
};

}  // namespace flatlens

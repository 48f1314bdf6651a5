#pragma once

#include <QEvent>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QWidget>

#include "core/tensor/array.h"

namespace flatlens {

/// How much each block attends to each earlier token, as the mean of its heads. A click shows one block's heads.
class AttentionView : public QWidget {
 public:
  AttentionView();
  void show(std::vector<Array> attention, QStringList tokens);
  QSize minimumSizeHint() const override { return {240, 160}; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRectF plot() const;
  int rowCount() const;
  double weightAt(int row, int token) const;
  std::optional<QPoint> cellAt(QPointF pixel) const;

  std::vector<Array> attention_;
  QStringList tokens_;
  std::optional<int> block_;
};

}  // namespace flatlens

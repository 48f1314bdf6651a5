#pragma once

#include <QPixmap>
#include <QWidget>

#include "core/model/entity.h"
#include "views/fit/arena_painter.h"

namespace flatlens {

/// Each tensor of the arena as a block: as wide as its life, as high as its size. The wheel zooms, and a drag pans.
class ArenaChart : public QWidget {
  Q_OBJECT

 public:
  ArenaChart();

  /// May be null.
  void setSnapshot(FitSnapshotPtr snapshot);
  /// Marks tensors, and operators with their operands, and brings the first into view.
  void setSelection(const std::vector<EntityRef>& selection);

  ArenaFrame frame() const;
  /// Indices into the plan, ascending.
  const std::vector<int>& markedBlocks() const { return markedBlocks_; }
  const std::vector<int>& markedSteps() const { return markedSteps_; }

  QSize minimumSizeHint() const override { return {240, 110}; }

 signals:
  void picked(const flatlens::EntityRef& entity);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  const ArenaPlan* plan() const;
  QRectF wholePlan() const;
  void showWindow(QRectF window);
  void zoom(QPointF about, double factor, Qt::Orientation direction);
  void findMarks();
  const ArenaBlock* blockAt(QPointF pixel) const;
  const ArenaStep* stepAt(QPointF pixel) const;
  QString toolTipAt(QPointF pixel) const;
  int currentStep() const;
  void pick(const ArenaStep& step);
  void pickNextOperator(int direction);

  FitSnapshotPtr snapshot_;
  QRectF window_;
  QPixmap picture_;  ///< all but the selection; null when it is out of date
  std::vector<EntityRef> selection_;
  std::vector<int> markedBlocks_;
  std::vector<int> markedSteps_;
  int pickedStep_ = -1;
  QPointF pressedAt_;
  QRectF windowAtPress_;
  bool dragged_ = false;
};

}  // namespace flatlens

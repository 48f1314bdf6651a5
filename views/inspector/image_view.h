#pragma once

#include <QWidget>

#include "views/inspector/value_images.h"

namespace flatlens {

/// A heat map, tiles or a picture, fitted to the widget, with the cursor marked and a key to the colours.
class ImageView : public QWidget {
  Q_OBJECT

 public:
  ImageView();

  void setImages(ValueImages images);
  const ValueImages& images() const { return images_; }
  void setCursorAt(const Slice& slice);
  /// Where a tile is drawn.
  QRectF tileRect(int tile) const;

 signals:
  /// -1 where there is no element.
  void hovered(qint64 element);
  void picked(qint64 element);
  void activated();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { arrange(); }
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { emit activated(); }
  void leaveEvent(QEvent* /*event*/) override { emit hovered(-1); }

 private:
  void arrange();
  int64_t elementAt(QPointF position) const;
  void paintCursor(QPainter& painter) const;
  void paintKey(QPainter& painter) const;
  int keyWidth() const;

  ValueImages images_;
  Slice cursor_;
  QPointF origin_;
  QSizeF tileSize_;
  int tilesAcross_ = 1;
};

}  // namespace flatlens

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
  /// The device pixels that each image of the plan would get.
  QSize roomFor(const ValueImages& plan) const;

 signals:
  /// -1 where there is no element.
  void hovered(qint64 element);
  void picked(qint64 element);
  void activated();
  void resized();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override {
    arrange();
    emit resized();
  }
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { emit activated(); }
  void leaveEvent(QEvent* /*event*/) override { emit hovered(-1); }

 private:
  struct Arrangement {
    QPointF origin;
    QSizeF tile{0, 0};
    int across = 1;
  };

  Arrangement arrangementOf(const ValueImages& plan) const;
  void arrange() { placed_ = arrangementOf(images_); }
  int64_t elementAt(QPointF position) const;
  void paintCursor(QPainter& painter) const;
  void paintKey(QPainter& painter) const;
  int keyWidth(ImageKind kind) const;

  ValueImages images_;
  Slice cursor_;
  Arrangement placed_;
};

}  // namespace flatlens

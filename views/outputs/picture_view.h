#pragma once

#include <QImage>
#include <QPaintEvent>
#include <QPainter>
#include <QWidget>

#include "views/theme/theme.h"

namespace flatlens {

/// Shows a picture as large as fits, or else a note.
class PictureView : public QWidget {
 public:
  void setPicture(QImage picture, QString note = {}) {
    picture_ = std::move(picture);
    note_ = std::move(note);
    update();
  }
  const QImage& picture() const { return picture_; }

 private:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setPen(toneColor(Tone::Muted, palette()));
    if (picture_.isNull()) return painter.drawText(rect(), Qt::TextWordWrap, note_);
    QImage shown = picture_.scaled(size() * devicePixelRatio(), Qt::KeepAspectRatio, Qt::SmoothTransformation);
    shown.setDevicePixelRatio(devicePixelRatio());
    painter.drawImage(0, 0, shown);
  }

  QImage picture_;
  QString note_;
};

}  // namespace flatlens

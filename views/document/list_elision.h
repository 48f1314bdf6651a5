#pragma once

#include <QFontMetrics>
#include <QString>

namespace flatlens {

/// Shortens "1.25, 2.5, 3.75" to "1.25, …", since a number that is cut reads as another number.
inline QString elidedList(const QFontMetrics& metrics, const QString& text, int width) {
  const QString shown = metrics.elidedText(text, Qt::ElideRight, width);
  if (shown == text) return text;
  const qsizetype lastWhole = shown.lastIndexOf(", ");
  return lastWhole < 0 ? shown : shown.left(lastWhole) + ", …";
}

}  // namespace flatlens

#pragma once

#include <QPainter>

#include "views/graph/node_colours.h"

// What floats over the canvas, in the widget's coordinates.
namespace flatlens {

void paintPanel(QPainter& painter, const QRectF& rect, const GraphTheme& theme);

/// In the top right corner of a canvas of that size.
void paintLegend(QPainter& painter, QSizeF canvas, const NodeColours& colours, const GraphTheme& theme);

/// At the top, in the middle.
QRectF noticeRect(QSizeF canvas, const QString& text);
void paintNotice(QPainter& painter, QSizeF canvas, const QString& text, const GraphTheme& theme);

}  // namespace flatlens

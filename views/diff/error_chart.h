#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"

namespace flatlens {

/// SQNR by layer, with the worst at the top: bars for the local error, and a line for the accumulated.
void paintErrorChart(QPainter& painter, const QRectF& area, const NumericComparison& numbers, const QPalette& palette,
                     std::optional<size_t> selected = {});

/// A click on a layer reveals it.
QWidget* makeErrorChart(ComparisonState& state);

}  // namespace flatlens

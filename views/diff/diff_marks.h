#pragma once

#include <QPalette>

#include "core/tools/diff/drawing.h"
#include "core/tools/diff/report.h"
#include "views/graph/colouring.h"
#include "views/graph/graph_marks.h"

// The colours and symbols of a comparison, in the window and in the HTML report.
namespace flatlens {

/// Larger graphs are first drawn with their unchanged stretches collapsed.
inline constexpr int mostOperatorsShownWhole = 60;

OperatorStatus statusOfKind(ChangeKind kind);
/// For any status but `Same`.
OperatorTint statusTint(OperatorStatus status, const QPalette& palette);
QColor sideColour(Side side, const QPalette& palette);

/// The kinds that leave an operator unmarked: the ignored ones, and names unless nothing else is left.
ChangeKinds unmarkedKinds(const Report& report);

/// With numbers, the first divergence is marked too.
GraphMarks diffMarks(const DiffDrawing& drawing, const NumericComparison* numbers, const QPalette& palette);
Colouring errorColouring(const DiffDrawing& drawing, const NumericComparison& numbers, ErrorStats TensorError::*error);

}  // namespace flatlens

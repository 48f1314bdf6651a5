#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"

namespace flatlens {

/// The results of a run: a summary, the chart, and the layers by their own error. It is hidden until there are any.
QWidget* makeErrorPanel(ComparisonState& state);

}  // namespace flatlens

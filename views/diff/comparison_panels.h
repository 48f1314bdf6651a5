#pragma once

#include <QWidget>

#include "views/diff/comparison_state.h"
#include "views/document/jobs.h"
#include "views/document/workbench.h"

namespace flatlens {

/// The results of a run: a summary, the chart, and the layers by their own error. It is hidden until there are any.
QWidget* makeErrorPanel(ComparisonState& state, Workbench& workbench);
/// B's tensors by what their rounding alone does to the outputs, each with its fix.
QWidget* makeBlamePanel(ComparisonState& state, Workbench& workbench);

/// The selection's properties on both sides, and plots of its weights and activations.
QWidget* makeDetailPanel(ComparisonState& state, Jobs& jobs);

}  // namespace flatlens

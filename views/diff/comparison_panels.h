#pragma once

#include <QToolBar>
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

/// A field that steps through the operators and tensors of both models whose titles have its words.
QWidget* makeComparisonSearch(ComparisonState& state);
/// The debugger's keys, for both models at once. `run` is called when they have not run yet.
void addStepActions(QToolBar& bar, ComparisonState& state, const std::function<void()>& run);

}  // namespace flatlens

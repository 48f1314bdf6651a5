#pragma once

#include "views/debug/debug_session.h"

namespace flatlens {

/// "−1.5 … 6" in real values, with a count of NaN and infinities; a single element by itself.
QString valueRangeText(const Model& model, TensorRef tensor, const Array& value);

/// Marks and ranges on the graph, values in the inspector, and the graph following each move.
void showRunInDocument(DebugSession& session);

/// Where the run is and why, the timeline, and one tree of the call stack, outputs, watches, state and breakpoints.
QWidget* makeRunPanel(Workbench& workbench);

/// The outputs as boxes, a mask, points or a picture.
QWidget* makeResultPanel(Workbench& workbench);
/// Whether the model is surely of a kind for which that says more than a list of classes.
bool drawsResult(const DebugSession& session);

}  // namespace flatlens

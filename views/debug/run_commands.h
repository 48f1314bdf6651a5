#pragma once

#include "views/debug/debug_session.h"

namespace flatlens {

/// The Run menu's moves and settings, and their toolbar buttons. `onMove` is called when the user asks for a move.
void installRunCommands(Workbench& workbench, const std::function<void()>& onMove);

void toggleBreakpoint(DebugSession& session, OperatorRef op);
void runToOperator(DebugSession& session, OperatorRef op);

/// Asks for files that stand for the outputs of the operator at which the run is paused.
void supplyOutputs(Workbench& workbench, DebugSession& session);

}  // namespace flatlens

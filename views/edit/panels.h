#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// The Problems dock, its summary in the status bar, and the question before a model with errors is saved.
void installProblems(Workbench& workbench);
/// The History dock, with saving and replaying scripts.
void installHistory(Workbench& workbench);

void saveEditScript(const Document& document, const QString& path);
/// All of its edits apply, or none.
bool replayEditScript(Document& document, const QString& path);

}  // namespace flatlens

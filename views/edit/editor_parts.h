#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// The Problems dock, its summary in the status bar, and the question before a model with errors is saved.
void installProblems(Workbench& workbench);
/// Adapts the model to the target, and shows the comparison with a button that applies it.
void offerToFixAll(Workbench& workbench, Document& document);

/// The History dock, with saving and replaying scripts.
void installHistory(Workbench& workbench);

void saveEditScript(const Document& document, const QString& path);
/// All of its edits apply, or none.
bool replayEditScript(Document& document, const QString& path);

/// Fills a menu with the edits that apply to an entity; the empty alternative stands for the subgraph in front.
void addEntityCommands(QMenu& menu, Workbench& workbench, Document& document, const EntityRef& entity);

/// Keeps each document's unsaved edits in a file for as long as it is open, and offers those of a flatlens that ended
/// without closing its documents.
void installRecovery(Workbench& workbench);

/// Holds ID.json, ID.lock while its flatlens runs, and ID.model when the edits start from a model that is in no file.
QString recoveryFolder();

}  // namespace flatlens

#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// Keeps each document's unsaved edits in a file for as long as it is open, and offers those of a flatlens that ended
/// without closing its documents.
void installRecovery(Workbench& workbench);

/// Holds ID.json, ID.lock while its flatlens runs, and ID.model when the edits start from a model that is in no file.
QString recoveryFolder();

}  // namespace flatlens

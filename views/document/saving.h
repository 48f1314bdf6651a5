#pragma once

#include "core/base/files.h"
#include "views/document/workbench.h"

// Saving as the user meets it. Each returns false when the user backs out, or after showing a failure.
namespace flatlens {

/// To its own file; one without a file is asked a name for.
bool saveDocument(Workbench& workbench, Document& document);
/// Asks for the path when none is given.
bool saveDocumentAs(Workbench& workbench, Document& document, QString path = {});
/// Offers to save unsaved edits.
bool confirmClosing(Workbench& workbench, Document& document);

/// For a command that writes something else from the document: its model's files are not written over meanwhile.
InputFiles inputFilesOf(const Document& document);

}  // namespace flatlens

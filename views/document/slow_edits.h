#pragma once

#include "views/document/workbench.h"

namespace flatlens {

/// For an edit that may search or run the model: the window waits, with a way to cancel. Nothing after a refusal,
/// which is shown, or a cancellation.
std::optional<EditResult> performPatiently(Workbench& workbench, const Document& document, const Edit& edit);
/// The same, and it becomes the document's next step.
bool applyPatiently(Workbench& workbench, Document& document, const Edit& edit);

}  // namespace flatlens

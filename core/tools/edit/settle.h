#pragma once

#include "core/tools/edit/editing.h"

// What follows every verb, so that no verb has to think of it.
namespace flatlens {

/// Repairs the order of execution, infers shapes again, and brings signatures, operator versions, buffers and
/// metadata in line with what changed.
void settle(Editing& editing);

/// Raises the version of each operator that needs a higher one than it did before the edit.
void raiseVersions(Editing& editing);

/// Metadata counts tensors, operators, subgraphs and buffers as a saved file does. This renumbers it to match the
/// edited model, and drops or flags what cannot be renumbered.
void remapMetadata(Editing& editing);

}  // namespace flatlens

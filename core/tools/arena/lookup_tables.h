#pragma once

#include "core/model/model.h"

namespace flatlens {

/// Stores each layer's weights that have few values as indices into a table, behind a TFLM_DECODE, where that makes
/// the file smaller. Gives how many.
int compressToLookupTables(Model& model);

}  // namespace flatlens

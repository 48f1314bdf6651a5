#pragma once

#include "core/model/model.h"

namespace flatlens {

/// A converter that knows the batch to be 1 reduces over it, and leaves it to broadcasting to bring it back. This has
/// RESHAPEs do both instead, which a resize can follow. False if there is no such place, or an output has no batch.
bool unfoldBatch(Model& model, SubgraphId entry);

}  // namespace flatlens

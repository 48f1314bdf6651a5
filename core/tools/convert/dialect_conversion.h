#pragma once

#include "core/model/model.h"

namespace flatlens {

/// A TFLite model as Circle or the reverse. Fails with a message that lists all that the other cannot express.
ModelPtr convertDialect(const Model& model, Format format);

}  // namespace flatlens

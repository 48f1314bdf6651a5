#pragma once

#include <string>

#include "core/model/model.h"

namespace flatlens {

/// For running the model that was read from `path`: each RUN_MODEL becomes a CALL of subgraphs that are copied from
/// the file it names. All other entities keep their ids. Gives `model` itself when it has no RUN_MODEL.
/// Fails for a file outside the folder of the model that names it.
ModelPtr withCalledModels(const ModelPtr& model, const std::string& path);

}  // namespace flatlens

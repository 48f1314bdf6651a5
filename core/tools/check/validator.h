#pragma once

#include "core/formats/model_file.h"
#include "core/model/problem.h"

namespace flatlens {

/// Errors first, then warnings, each in the model's order. `origin` is the file that the model was read from, perhaps
/// before edits.
std::vector<Problem> checkModel(const Model& model, const ModelFile& origin = {});

}  // namespace flatlens

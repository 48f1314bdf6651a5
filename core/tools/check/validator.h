#pragma once

#include "core/formats/model_file.h"
#include "core/model/problem.h"
#include "core/targets/target.h"

namespace flatlens {

/// Errors first, then warnings, each in the model's order. `origin` is the file that the model was read from, perhaps
/// before edits. The reference target is held to the limits of LiteRT's kernels too.
std::vector<Problem> checkModel(const Model& model, const ModelFile& origin = {},
                                const Target& target = referenceTarget);

}  // namespace flatlens

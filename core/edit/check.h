#pragma once

#include "core/analysis/validator.h"
#include "core/formats/model_file.h"

namespace flatlens {

/// An Evaluator that uses the reference kernels.
std::vector<ArrayPtr> evaluateWithKernels(const OpContext& context, const OutputTypes& types);

/// All that the validator finds. `origin` is the file that the model was read from, perhaps before edits.
std::vector<Problem> checkModel(const Model& model, const ModelFile& origin = {});
/// What edits have made worse.
std::vector<Problem> problemsCaused(const Model& before, const Model& after);

}  // namespace flatlens

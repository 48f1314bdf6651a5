#pragma once

#include "app/cli/command.h"
#include "core/tools/convert/conversion.h"

namespace flatlens::cli {

/// --from, --to and --shape, for `convert` and for the commands that convert a model on the way.
std::vector<Argument> endsArguments(ConversionEnds& ends);

/// The model to run. Where it is converted, the tensors that `fetched` names become outputs, so that no fusion removes
/// them.
ModelPtr openRunnable(const std::string& path, ConversionEnds ends, const std::vector<std::string>& fetched = {});

}  // namespace flatlens::cli

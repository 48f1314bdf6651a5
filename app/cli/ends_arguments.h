#pragma once

#include "app/cli/command.h"
#include "core/convert/conversion.h"

namespace flatlens::cli {

/// --from, --to and --shape, for `convert` and for the commands that convert a GraphDef on the way.
std::vector<Argument> endsArguments(ConversionEnds& ends);

}  // namespace flatlens::cli

#pragma once

#include "core/formats/executorch/program_builder.h"

namespace flatlens::et {

/// Adds the method as a subgraph with a signature, and its branches and delegates as further subgraphs.
void readMethod(ProgramBuilder& builder, const Record& method);

}  // namespace flatlens::et

#pragma once

#include "core/model/model.h"

namespace flatlens::tf {

/// A GraphDef marks neither inputs nor outputs. The inputs are taken to be its Placeholders and _Arg nodes. The outputs
/// are what its _Retval nodes read, or else the results that nothing reads, without those of training and saving.
void suggestEnds(Subgraph& graph);

}  // namespace flatlens::tf

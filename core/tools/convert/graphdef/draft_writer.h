#pragma once

#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {

/// A model with `graph` as its first subgraph, and one more for each branch, loop condition and loop body. These take
/// what they read of the regions around them as further inputs. No two tensors get the same name.
Model writeDraft(Draft& draft, Body graph, const std::vector<std::string>& outputNames, Format format);

}  // namespace flatlens::lowering

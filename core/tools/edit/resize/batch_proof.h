#pragma once

#include "core/model/model.h"

namespace flatlens {

/// Runs `pair`, which is `single` resized to a batch of 2, on two random items, and `single` on each of them. True
/// when every tensor of the entry subgraph holds for each item what that gets alone. Fails when a run does.
bool keepsItemsApart(const Model& single, const Model& pair, SubgraphId entry);

}  // namespace flatlens

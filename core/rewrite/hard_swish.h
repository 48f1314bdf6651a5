#pragma once

#include "core/rewrite/graph_writer.h"

namespace flatlens {

/// Writes a float HARD_SWISH as x * relu6(x + 3) / 6. With `byChannel`, a depthwise layer makes the gate of an image,
/// so that each channel of x may get a factor of its own.
bool writeHardSwishAsProduct(GraphWriter& writer, const Operator& op, bool byChannel);

bool isFloatHardSwish(const Subgraph& subgraph, const Operator& op);

}  // namespace flatlens

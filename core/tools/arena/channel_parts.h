#pragma once

#include "core/rewrite/graph_writer.h"

namespace flatlens {

/// Whether the operators at those positions are a convolution, then only ones that keep channels apart, each reading
/// just the one before.
bool isExpandedBlock(const Model& model, size_t first, size_t last);

/// Computes such a block for a few channels at a time, each with its part of the weights.
void writeChannelParts(GraphWriter& writer, size_t first, size_t last, int parts);

}  // namespace flatlens

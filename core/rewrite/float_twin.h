#pragma once

#include "core/rewrite/graph_writer.h"

namespace flatlens {

// From stored forms back to plain floats.

/// Computes what only decodes a constant, such as float16 and sparse weights. Gives the number of operators gone.
int foldDecodedWeights(Model& model);

bool foldDecoder(GraphWriter& writer, OperatorId id, const Operator& op);
/// Gives an operator with float activations and quantized or sparse weights plain float ones. False if it has none.
bool widenWeights(GraphWriter& writer, OperatorId id);

bool isQuantizedActivation(const Tensor& tensor);
bool hasQuantizedActivations(const Model& model);

/// Converters drop a rectifier that an output's range already has. This puts it back into the options.
void restoreImpliedActivation(Operator& op, const Tensor& output);

/// The same network in FLOAT32 throughout, with the same ids. Its weights are the real values of the stored ones.
Model floatTwin(Model model);

}  // namespace flatlens

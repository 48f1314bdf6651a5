#pragma once

#include "core/ops/kernel_call.h"
#include "core/targets/target.h"

// TFLite Micro's arithmetic, where it is not the reference kernels'.
namespace flatlens {

/// With compressed weights decoded, and without what its kernels overlook. The model itself if there is neither.
ModelPtr asMicroReadsIt(const ModelPtr& model);

Placements placeInMicro(const Model& model, SubgraphId subgraph, const Target& target);

/// UNIDIRECTIONAL_SEQUENCE_LSTM in INT8 or INT16.
Evaluate prepareMicroLstm(const KernelSetup& op);

}  // namespace flatlens

#pragma once

#include "core/tools/quantize/ranges.h"

namespace flatlens {

// Moving factors between layers, channel by channel, so that the float model computes the same with other tensors.

/// Removes each multiplication by positive constants that the layers after it can take into their weights.
void foldFactors(Model& model, UsefulRanges& useful);

/// Scales up the channels that use little of their tensor's range (Nagel et al., 2019), going by the values seen.
void equalizeChannels(Model& model, const Observations& seen, UsefulRanges& useful);

}  // namespace flatlens

#pragma once

#include "core/ops/tflite/layers/layer_arithmetic.h"

namespace flatlens::fast {

/// A product with float activations that reads its weights where they lie: nothing is packed, so signatures and
/// threads share them. Empty for a case that packing serves better.
Evaluate prepareStoredProduct(const KernelSetup& setup, const simd::Routines& routines, const LayerArithmetic& math);

/// For float weights: whether turning the inputs and the results is less work than turning the weights, and leaves few
/// lanes empty.
bool takesRowsInLanes(const MatrixProduct& product, const simd::Routines& routines);
/// Threads share out the channels of such a product in whole tiles and whole vectors.
inline constexpr int64_t channelsPerShare = 48;

/// Scratch for a panel of that many words.
uint8_t* panelOfThread(const simd::Routines& routines, int64_t words);

}  // namespace flatlens::fast

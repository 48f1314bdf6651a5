#pragma once

#include "core/ops/tflite/layers/layer_arithmetic.h"

namespace flatlens::fast {

/// A product with float activations that reads its weights where they lie: nothing is packed, so signatures and
/// threads share them. Empty for a case that packing serves better.
Evaluate prepareStoredProduct(const KernelSetup& setup, const simd::Routines& routines, const LayerArithmetic& math);

}  // namespace flatlens::fast

#pragma once

#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/layers/layer_arithmetic.h"

namespace flatlens::fast {

/// A product of floats whose lanes hold rows of the input, so that it reads the weights as they are stored.
struct ProductInLanes {
  /// Whether turning the inputs and the results is less work than turning the weights, and leaves few lanes empty.
  static bool repays(const MatrixProduct& product, const simd::Routines& routines);

  struct Operands {
    const uint8_t *input, *weights;
    const float* bias;  ///< may be null
    uint8_t* output;
    /// Such an operand is a panel for each band of rows, as wide as the band needs.
    bool inputInLanes = false, outputInLanes = false;
    const FloatMap* activation = nullptr;  ///< for an output in lanes
  };

  void operator()(const Operands& operands, ThreadPool& threads) const;

  const simd::Routines* routines;
  MatrixProduct product;
  Clamp<float> clamp;
};

inline int64_t panelWidth(const simd::Routines& routines) { return int64_t{routines.lanes} * routines.panelVectors; }
/// Scratch for a panel of that many words.
uint8_t* panelOfThread(const simd::Routines& routines, int64_t words);

}  // namespace flatlens::fast

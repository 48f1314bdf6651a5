#pragma once

#include <functional>
#include <vector>

#include "core/ops/kernel_call.h"
#include "core/ops/tflite/layers/layer.h"

namespace flatlens {

/// Which inputs and weights meet in each output element of a convolution or matrix product. The output is a matrix
/// [position, channel]. An element sums, for each tap of its position in order, `depth` products.
struct LayerTerms {
  /// The first input and weight of a tap, for channel 0.
  struct Tap {
    int64_t input;
    int64_t weight;
  };
  struct Position {
    std::vector<Tap> taps;  ///< those on padding are left out
    int64_t inputRow = 0;   ///< which row of hybrid quantization the inputs lie in
  };

  int32_t depth = 0;
  int64_t inputStep = 1;  ///< from one product of a tap to the next
  int64_t weightStep = 1;
  int64_t weightChannelStep = 0;
  int32_t groupChannels = 1;  ///< each group of output channels reads the next `depth` inputs
  int64_t inputRows = 0;
  std::function<void(int64_t position, Position& found)> locate;

  /// Calls `visit(inputIndex, weightIndex)` for each product, in the order of summation.
  template <typename Visit>
  void forEach(const Position& position, int32_t channel, Visit&& visit) const {
    const int64_t inputOffset = int64_t{channel / groupChannels} * depth;
    const int64_t weightOffset = channel * weightChannelStep;
    for (const Tap& tap : position.taps)
      for (int64_t i = 0; i < depth; ++i)
        visit(tap.input + inputOffset + i * inputStep, tap.weight + weightOffset + i * weightStep);
  }
};

LayerTerms layerTerms(const KernelSetup& setup);

}  // namespace flatlens

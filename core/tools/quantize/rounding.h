#pragma once

#include "core/tools/quantize/ranges.h"

namespace flatlens {

// Rounding a layer's weights so that its outputs change least.

/// A convolution or FULLY_CONNECTED whose weights, and bias if it has one, are FLOAT32 constants.
bool isWeightedLayer(const Model& model, OperatorRef ref);

/// Older runtimes misread a FULLY_CONNECTED with a scale for each row, so it gets those only if its rows are unequal.
bool needsScaleForEachChannel(const Model& model, OperatorRef layer);

/// Rows of the inputs that meet a layer's weights: by group, then tap, then channel.
using LayerInputs = std::map<OperatorRef, std::vector<float>>;

/// Some thousand rows for each layer, but none for those whose weights are shared or too wide.
LayerInputs collectLayerInputs(const ModelPtr& model, const Trials& trials, const Progress& progress);

struct WeightFormat {
  int bits = 8;
  bool perChannel = true;

  auto operator<=>(const WeightFormat&) const = default;
};

struct RoundedWeights {
  Array stored;
  Quantization quantization;
  /// With what makes up for the mean error of the weights, and then also for that of an 8-bit input.
  std::vector<float> bias;
  std::vector<float> biasForBytes;
};

/// With `rows`, each weight's error is made up for by those that are rounded later (Frantar et al., 2022).
/// `input` is the layer's input in 8 bits, if it is to have that.
RoundedWeights roundWeights(const Model& model, OperatorRef ref, WeightFormat format, std::span<const float> rows,
                            const Quantization& input);

/// For weights with one scale, whose inputs are not known.
float leastErrorScale(std::span<const float> weights, int bits);

}  // namespace flatlens

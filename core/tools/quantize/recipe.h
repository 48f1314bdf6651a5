#pragma once

#include <mutex>

#include "core/tools/quantize/rounding.h"

namespace flatlens {

// How each operator is to be quantized, and the model that results.

struct OperatorRecipe {
  static constexpr int floatBits = 32;

  int bits = floatBits;  ///< of its activations
  WeightFormat weights{floatBits};
  int blockSize = 0;        ///< for weights alone
  bool tiesScales = false;  ///< its kernel wants its output quantized as its input, though its entry does not say so
  std::string whyFloat;

  bool isInteger() const { return bits != floatBits; }
};

/// The float model, with all that was learnt about it from samples.
class Calibration {
 public:
  ModelPtr model;
  Observations seen;
  LayerInputs layerInputs;
  std::map<TensorRef, ValueRange> tunedRanges;  ///< for 8 bits, in place of those with the least error

  /// Inputs and outputs keep all their values.
  ValueRange rangeOf(TensorRef tensor, int bits) const;
  /// Made on first use, from any thread.
  const RoundedWeights& weightsOf(OperatorRef layer, WeightFormat format) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<TensorRef, ValueRange> bestRanges_;
  mutable std::map<std::pair<OperatorRef, WeightFormat>, RoundedWeights> rounded_;
};

struct Recipe {
  std::map<OperatorRef, OperatorRecipe> operators;
  /// Inputs and outputs that are to be integers. One without a scale gets that of its values.
  std::map<TensorRef, Tensor> ports;
};

struct QuantizedModel {
  Model model;
  std::map<OperatorRef, OperatorRef> addedFor;  ///< each conversion, and the operator that needs it
};

QuantizedModel applyRecipe(const Calibration& calibration, const Recipe& recipe);

/// Why no recipe makes the operator an integer one; empty if one may.
std::string whyAlwaysFloat(const Calibration& calibration, OperatorRef ref);

/// Applies it, and has each operator that the target refuses or that computes nonsense fall back, until none is left.
Model applyWithFallbacks(const Calibration& calibration, Recipe& recipe, const Target& target, const Trials& trials,
                         const Progress& progress);

}  // namespace flatlens

#pragma once

#include "core/tools/quantize/recipe.h"

namespace flatlens {

/// A float model made ready for integers, and what the 8-bit rounding of each tensor does to its outputs.
struct Preparation {
  std::unique_ptr<Calibration> calibration = std::make_unique<Calibration>();
  std::map<TensorRef, double> harms;
};

/// Equalizes the channels and observes the values. An activation that stands in the way of that is written out where
/// it does harm, and with `forSixteenBits` everywhere.
Preparation prepareForIntegers(const ModelPtr& floats, const Trials& trials, bool forSixteenBits,
                               const Progress& progress);

/// Rounds the weights of those layers ahead, on all cores.
void roundAhead(const Calibration& calibration, const std::vector<OperatorRef>& layers, WeightFormat format,
                const Progress& progress);

/// What 4-bit weights do to the outputs, layer by layer.
std::map<OperatorRef, double> harmsOfFourBits(const Calibration& calibration, const std::vector<OperatorRef>& layers,
                                              const Trials& trials, const Progress& progress);

}  // namespace flatlens

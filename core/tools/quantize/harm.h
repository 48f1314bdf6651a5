#pragma once

#include "core/tools/quantize/ranges.h"

namespace flatlens {

// What one error alone does to a float model's outputs.

struct HarmRequest {
  /// Tensors to round, each with its type and quantization.
  std::map<TensorRef, Tensor> tensors;
  /// A model with the same ids, and the operators to compute with its weights.
  ModelPtr otherWeights;
  std::set<OperatorRef> layers;
};

/// As `OutputDistance::noise`. Only what the entry subgraphs compute themselves is measured.
struct Harms {
  std::map<TensorRef, double> tensors;
  std::map<OperatorRef, double> layers;
};

/// It takes as many of the trials as a fixed amount of work allows.
Harms measureHarms(const ModelPtr& model, const Trials& trials, const HarmRequest& request, const Progress& progress);

}  // namespace flatlens

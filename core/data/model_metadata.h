#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

// What TFLITE_METADATA and the packed files say about the main subgraph's inputs and outputs.
namespace flatlens {

/// real = (pixel - mean) / deviation, with one value or one for each channel.
struct Normalization {
  std::vector<float> mean;
  std::vector<float> deviation;
};

/// These give nothing for any other tensor, and fail when the metadata is damaged.
std::optional<Normalization> normalizationOf(const Model& model, TensorRef input);
std::optional<int> sampleRateOf(const Model& model, TensorRef input);
std::vector<std::string> packedLabelsOf(const Model& model, TensorRef output);

}  // namespace flatlens

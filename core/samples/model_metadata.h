#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/samples/labels.h"

// What TFLITE_METADATA and the packed files say about the main subgraph's inputs and outputs.
namespace flatlens {

/// real = (pixel - mean) / deviation, with one value or one for each channel.
struct Normalization {
  std::vector<float> mean;
  std::vector<float> deviation;
};

struct SoundFormat {
  int rate = 0;  ///< 0 when it is not stated
  int channels = 1;
};

/// These give nothing for any other tensor, and fail when the metadata is damaged.
std::optional<Normalization> normalizationOf(const Model& model, TensorRef input);
SoundFormat soundFormatOf(const Model& model, TensorRef input);
Labels packedLabelsOf(const Model& model, TensorRef output);
/// Those for the numbers in an output, such as a detector's classes.
Labels valueLabelsOf(const Model& model, TensorRef output);
bool isStatedPicture(const Model& model, TensorRef output);

}  // namespace flatlens

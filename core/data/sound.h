#pragma once

#include <optional>

#include "core/data/tensor_fit.h"

namespace flatlens {

bool isWav(const Bytes& bytes);

/// Mixes to mono, resamples when the model names its rate, and cuts or pads with silence to the tensor's length.
/// Samples run from -1 to 1, or over INT16's range for an integer input that is not quantized.
FittedValue fitSound(const Bytes& file, const Tensor& tensor, std::optional<int> sampleRate);

}  // namespace flatlens

#pragma once

#include "core/samples/model_metadata.h"
#include "core/samples/tensor_values.h"

namespace flatlens {

bool isWav(const Bytes& bytes);

/// Resamples to the format's rate, mixes to mono or keeps the format's channels, and cuts or pads with silence to the
/// tensor's length. Samples run from -1 to 1, or over INT16's range for an integer input that is not quantized.
/// A row of numbers may as well be features, so without a rate it is a `Question`, unless the lengths are equal.
ConvertedValue valueFromSound(const Bytes& file, const Tensor& tensor, SoundFormat format, bool canAsk = false);

}  // namespace flatlens

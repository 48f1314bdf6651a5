#pragma once

#include "core/samples/model_metadata.h"
#include "core/samples/tensor_values.h"

namespace flatlens {

bool isWav(const Bytes& bytes);

struct Recording {
  std::vector<float> samples;  ///< of one channel, from -1 to 1
  int rate = 0;
};

/// Mixed to mono, at that rate, or with 0 at its own.
Recording decodeRecording(const Bytes& file, int rate);
/// As a 16-bit converter gives it.
int16_t wholeSample(float sample);

/// Exactly the samples that fill the tensor, as `valueFromSound` stores them.
Array valueFromSamples(std::span<const float> samples, const Tensor& tensor);

/// Resamples to the format's rate, mixes to mono or keeps the format's channels, and cuts or pads with silence to the
/// tensor's length. Samples run from -1 to 1, or over INT16's range for an integer input that is not quantized.
/// A row of numbers may as well be features, so without a rate it is a `Question`, unless the lengths are equal.
ConvertedValue valueFromSound(const Bytes& file, const Tensor& tensor, SoundFormat format, bool canAsk = false);

}  // namespace flatlens

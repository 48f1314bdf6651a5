#pragma once

#include <functional>

#include "core/samples/tensor_values.h"

namespace flatlens {

/// Turns each frame of a sound into a row of features.
struct FrontEnd {
  std::string name;
  int rate = 16'000;
  int64_t window = 0;  ///< in samples, like the stride
  int64_t stride = 0;
  int64_t width = 0;  ///< of a row
  /// Gives a function for the frames of one sound, in order. It returns real values as FLOAT32, or stored ones.
  std::function<std::function<Array(std::span<const float> frame)>()> begin;

  /// One row for each frame, with silence added until there are `leastRows`.
  Array features(std::vector<float> samples, int64_t leastRows = 1) const;
  /// How many rows make one value of the tensor. Fails when they do not.
  int64_t rowsFor(const Tensor& input) const;
  /// "microfrontend on 480 samples every 160, at 16000 Hz".
  std::string text() const;
};

/// A model that takes one frame. Its file states no stride; that of micro_speech is two thirds of a frame.
FrontEnd modelAsFrontEnd(const ModelPtr& model, std::string name);
/// The library that microWakeWord uses, with its settings.
FrontEnd microFrontEnd();
/// "microfrontend" or a model's path. The rate and the stride replace the usual ones.
std::shared_ptr<const FrontEnd> openFrontEnd(const std::string& name, std::optional<int> rate,
                                             std::optional<int64_t> stride);

/// The features of a sound's start.
ConvertedValue valueThroughFrontEnd(const Bytes& file, const Tensor& tensor, const FrontEnd& frontEnd);

}  // namespace flatlens

#pragma once

#include "core/base/thread_pool.h"
#include "core/kernels/requantize.h"
#include "core/ops/tflite/layers/staging.h"

namespace flatlens::fast {

/// A layer's numbers. Lists go by output channel, and an empty one stands for zeros.
struct LayerNumbers {
  ElementType inputType;  ///< FLOAT32, INT8 or UINT8, as are the weights
  const uint8_t* weights;
  int32_t inputZero = 0;
  std::vector<int32_t> weightZeros;
  std::vector<int32_t> bias;  ///< integers, or the bits of floats
  std::vector<Multiplier> multipliers;
  simd::Finish finish{};

  bool floats() const { return inputType == ElementType::Float32; }
  int64_t inputBytes() const { return floats() ? 4 : 1; }
  int64_t outputBytes() const { return floats() || finish.keepSums ? 4 : 1; }
};

/// One part of a layer, with its weights laid out for the routines of one target.
class PackedPart {
 public:
  PackedPart(const simd::Routines& routines, const LayerPart& part, const LayerNumbers& numbers);

  /// Takes the whole input and output of the layer.
  void run(std::span<const uint8_t> input, uint8_t* output, ThreadPool& threads) const;
  /// Some lines of one image, for a part that is a whole layer.
  void runLines(Lines input, int64_t first, int64_t count, uint8_t* output) const;

 private:
  int32_t takenOff(const LayerNumbers& numbers, int32_t channel) const;
  void packPanels(const LayerNumbers& numbers);
  void packDepthwise(const LayerNumbers& numbers);
  /// `slot` counts lanes across vectors. `weightSum` is of all that channel's weights, less their zero point.
  void setParameters(const LayerNumbers& numbers, int64_t slot, int32_t channel, int32_t weightSum);
  int64_t panelChannels() const { return int64_t{routines_->lanes} * routines_->panelVectors; }
  int64_t panelCount() const { return part_.depthwise ? 1 : divideUp(part_.channels, panelChannels()); }
  int64_t linesOfBand() const;
  void runBand(Lines input, int64_t first, int64_t lines, int64_t firstPanel, int64_t panels, uint8_t* output) const;
  void multiplyBand(const uint8_t* band, int64_t lines, int64_t firstPanel, int64_t panels, uint8_t* output) const;
  void convolveInPlace(Lines input, int64_t line, uint8_t* output) const;
  void convolveBand(const uint8_t* band, int64_t lines, uint8_t* output) const;

  const simd::Routines* routines_;
  LayerPart part_;
  simd::Words words_;
  Staging staging_;
  simd::Finish finish_;
  int64_t inputBytes_;
  int64_t outputBytes_;
  std::vector<int64_t> offsets_;  ///< of the runs, or of a depthwise part's taps
  int64_t runWords_ = 1;
  int64_t period_ = 0;
  int32_t weightRest_ = 0;  ///< what each packed weight lacks
  Bytes rests_;             ///< that, laid out as one channel's weights of a run, or of a depthwise filter
  Bytes weights_;
  Bytes parameters_;
};

}  // namespace flatlens::fast

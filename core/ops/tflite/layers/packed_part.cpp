#include "core/ops/tflite/layers/packed_part.h"

#include <cstring>
#include <numeric>

#include "core/kernels/simd/instruction_sets.h"

namespace flatlens::fast {
namespace {

using simd::Words;

/// Quads need weights that still fit a signed byte without their zero point.
Words wordsFor(const simd::Routines& routines, const LayerPart& part, const LayerNumbers& numbers) {
  if (numbers.floats()) return Words::Float;
  const bool symmetric =
      numbers.inputType == ElementType::Int8 && std::ranges::all_of(numbers.weightZeros, std::logical_not());
  return routines.hasQuads && symmetric && !part.depthwise ? Words::Quads : Words::Pairs;
}

/// A strided depthwise line is flat only if each pixel is whole vectors, or else once its phases are set apart.
int32_t phasesFor(const simd::Routines& routines, const LayerPart& part) {
  return part.depthwise && part.channels % routines.lanes != 0 && part.width.output > 1 ? part.width.stride : 1;
}

StagedBytes stagedBytesFor(const simd::Routines& routines, const LayerPart& part, Words words) {
  if (words == Words::Pairs && !part.depthwise) return StagedBytes::Widened;
  return words == Words::Quads && routines.hasSignedQuads ? StagedBytes::Signed : StagedBytes::Unsigned;
}

Bytes zeroWords(int64_t count) {
  Bytes block = Bytes::allocate(4 * count);
  std::memset(block.writable(), 0, block.size());
  return block;
}

const int32_t* wordsOf(const Bytes& block) { return reinterpret_cast<const int32_t*>(block.data()); }

/// The weights of one tap for a few neighbouring channels, and where they go. Taking several channels at once keeps
/// both the reads and the writes within a few cache lines, whichever way the weights are stored.
struct WeightStrip {
  static constexpr int32_t mostChannels = 8;

  const uint8_t* weights;
  int64_t first;
  int64_t inputs;
  int64_t inputStep;
  int64_t channels;
  int64_t channelStep;
  std::array<int32_t, mostChannels> zeros;
  uint8_t* lanes;    ///< of the first channel, at the start of the run
  int64_t position;  ///< of the first input in that run
  int64_t wordStep;
  std::array<int32_t, mostChannels> sums;  ///< added to
};

template <typename Stored, typename Packed>
void packWeights(WeightStrip& shared) {
  constexpr uint64_t perWord = 4 / sizeof(Packed);
  // A copy, which the stores of bytes cannot change.
  WeightStrip strip = shared;
  for (int64_t i = 0; i < strip.inputs; ++i, ++strip.position) {
    const uint8_t* from = strip.weights + (strip.first + i * strip.inputStep) * sizeof(Stored);
    uint8_t* to = strip.lanes + strip.position / perWord * strip.wordStep + strip.position % perWord * sizeof(Packed);
#pragma GCC unroll 8
    for (int64_t channel = 0; channel < WeightStrip::mostChannels; ++channel) {
      if (channel == strip.channels) break;
      Stored stored;
      std::memcpy(&stored, from + channel * strip.channelStep * sizeof stored, sizeof stored);
      auto weight = static_cast<Packed>(stored);
      if constexpr (sizeof(Packed) == 2) weight -= strip.zeros[channel];
      if constexpr (sizeof(Packed) < 4) strip.sums[channel] += weight;
      std::memcpy(to + 4 * channel, &weight, sizeof weight);
    }
  }
  shared.sums = strip.sums;
}

auto packerFor(Words words, ElementType type) {
  if (words == Words::Float) return packWeights<int32_t, int32_t>;
  if (words == Words::Quads) return packWeights<int8_t, int8_t>;
  return type == ElementType::Int8 ? packWeights<int8_t, int16_t> : packWeights<uint8_t, int16_t>;
}

int32_t entryOf(const std::vector<int32_t>& list, int32_t channel) { return list.empty() ? 0 : list[channel]; }

}  // namespace

PackedPart::PackedPart(const simd::Routines& routines, const LayerPart& part, const LayerNumbers& numbers)
    : routines_(&routines),
      part_(part),
      words_(wordsFor(routines, part, numbers)),
      staging_(part, numbers.inputType, numbers.inputZero, stagedBytesFor(routines, part, words_),
               phasesFor(routines, part)),
      finish_(numbers.finish),
      inputBytes_(numbers.inputBytes()),
      outputBytes_(numbers.outputBytes()) {
  finish_.rectified = finish_.min >= finish_.zero;
  part.depthwise ? packDepthwise(numbers) : packPanels(numbers);
}

void PackedPart::packPanels(const LayerNumbers& numbers) {
  // Without dilation, the taps of a filter row are one run of inputs.
  const int64_t runTaps = part_.width.dilation == 1 ? part_.width.filter : 1;
  for (int64_t row = 0; row < part_.height.filter; ++row)
    for (int64_t column = 0; column < part_.width.filter; column += runTaps)
      offsets_.push_back(staging_.tapOffset(row, column));
  runWords_ = divideUp(runTaps * staging_.pixelStep(), 4);

  const int64_t lanes = routines_->lanes;
  const int64_t slots = divideUp(part_.channels, lanes) * lanes;
  const int64_t channelWords = std::ssize(offsets_) * runWords_;
  weights_ = zeroWords(slots * channelWords);
  parameters_ = zeroWords(slots * simd::ParameterRows);
  const auto pack = packerFor(words_, numbers.inputType);
  for (int32_t slot = 0; slot < part_.channels; slot += WeightStrip::mostChannels) {
    const int64_t panelStart = slot - slot % panelChannels();
    uint8_t* firstLane = weights_.writable() + 4 * (panelStart * channelWords + slot - panelStart);
    const int32_t channel = part_.firstChannel + slot;
    WeightStrip strip{.weights = numbers.weights,
                      .inputs = part_.inputChannels,
                      .inputStep = part_.weightInputStep,
                      .channels = std::min(WeightStrip::mostChannels, part_.channels - slot),
                      .channelStep = part_.weightChannelStep,
                      .wordStep = 4 * std::min(panelChannels(), slots - panelStart)};
    for (int32_t i = 0; i < strip.channels; ++i) strip.zeros[i] = entryOf(numbers.weightZeros, channel + i);
    for (int64_t tap = 0; tap < int64_t{part_.height.filter} * part_.width.filter; ++tap) {
      strip.first = part_.firstWeight + slot * part_.weightChannelStep +
                    tap / part_.width.filter * part_.weightRowStep + tap % part_.width.filter * part_.weightColumnStep;
      strip.lanes = firstLane + tap / runTaps * runWords_ * strip.wordStep;
      strip.position = tap % runTaps * part_.inputChannels;
      pack(strip);
    }
    for (int32_t i = 0; i < strip.channels; ++i) setParameters(numbers, slot + i, channel + i, strip.sums[i]);
  }
}

void PackedPart::packDepthwise(const LayerNumbers& numbers) {
  for (int64_t row = 0; row < part_.height.filter; ++row)
    for (int64_t column = 0; column < part_.width.filter; ++column) offsets_.push_back(staging_.tapOffset(row, column));
  const int64_t lanes = routines_->lanes;
  const int64_t taps = std::ssize(offsets_);
  period_ = std::min(std::lcm<int64_t>(part_.channels, lanes), divideUp(part_.outputLineStep, lanes) * lanes);
  weights_ = zeroWords(period_ * taps);
  parameters_ = zeroWords(period_ * simd::ParameterRows);
  const auto pack = packerFor(words_, numbers.inputType);
  for (int64_t slot = 0; slot < period_; ++slot) {
    const auto channel = static_cast<int32_t>(slot % part_.channels);
    WeightStrip strip{
        .weights = numbers.weights, .inputs = 1, .channels = 1, .zeros = {entryOf(numbers.weightZeros, channel)}};
    for (int64_t tap = 0; tap < taps; ++tap) {
      strip.first = tap * part_.weightColumnStep + channel;
      strip.lanes = weights_.writable() + 4 * ((slot / lanes * taps + tap) * lanes + slot % lanes);
      pack(strip);
    }
    setParameters(numbers, slot, channel, strip.sums[0]);
  }
}

void PackedPart::setParameters(const LayerNumbers& numbers, int64_t slot, int32_t channel, int32_t weightSum) {
  const int64_t lanes = routines_->lanes;
  int32_t* lane =
      reinterpret_cast<int32_t*>(parameters_.writable()) + slot / lanes * simd::ParameterRows * lanes + slot % lanes;
  // The sum of (x - zero) * w is that of x * w, less zero times the sum of the weights.
  lane[simd::Bias * lanes] = entryOf(numbers.bias, channel) - staging_.stagedZero() * weightSum;
  if (numbers.multipliers.empty() || finish_.keepSums) return;
  Multiplier multiplier = numbers.multipliers[channel];
  if (multiplier.mantissa == 0) multiplier.shift = -2;
  finish_.rectified &= multiplier.shift <= -2;
  finish_.scaling = *simdScaling(multiplier);
  const simd::Scale scale = simdScale(multiplier);
  lane[simd::Mantissa * lanes] = scale.mantissa;
  lane[simd::LeftShift * lanes] = scale.left;
  lane[simd::RightShift * lanes] = scale.right;
}

void PackedPart::run(std::span<const uint8_t> input, uint8_t* output, ThreadPool& threads) const {
  const WindowAxis& height = part_.height;
  // A band is small enough for the cache, yet large enough to repay reading the weights and the lines it shares
  // with its neighbours. Tiles are 4, 6 or 8 pixels high.
  constexpr int64_t bandBytes = 32 << 10;
  const int64_t lineBytes = staging_.lineStep() * height.stride + part_.outputLineStep * outputBytes_;
  int64_t bandLines =
      std::max({bandBytes / lineBytes, 4 * (height.span() - 1) / height.stride, divideUp(96, part_.width.output)});
  if (part_.width.output == 1) bandLines -= bandLines % 24;
  const int64_t bands = divideUp(height.output, bandLines);
  const int64_t panels = part_.depthwise ? 1 : divideUp(part_.channels, panelChannels());
  const int64_t imageBytes = int64_t{height.input} * part_.width.input * part_.inputPixelStep * inputBytes_;
  const int64_t outputVectors =
      part_.batches * height.output * part_.width.output * divideUp(part_.channels, routines_->lanes);

  spread(threads, part_.batches * bands * panels, outputVectors * (std::ssize(offsets_) * runWords_ + 10),
         [&](int64_t begin, int64_t end) {
           for (int64_t unit = begin; unit < end;) {
             const int64_t batch = unit / panels / bands;
             const int64_t first = unit / panels % bands * bandLines;
             const int64_t lines = std::min(bandLines, height.output - first);
             const uint8_t* image = input.data() + part_.firstInput * inputBytes_ + batch * imageBytes;
             const uint8_t* band = staging_.band(*routines_, image, input.data() + input.size(), first, lines);
             uint8_t* target =
                 output +
                 (part_.firstOutput + batch * part_.outputBatchStep + first * part_.outputLineStep) * outputBytes_;
             for (int64_t panel = unit % panels; panel < panels && unit < end; ++panel, ++unit)
               part_.depthwise ? convolveBand(band, lines, target) : multiplyBand(band, lines, panel, target);
           }
         });
}

void PackedPart::multiplyBand(const uint8_t* band, int64_t lines, int64_t panel, uint8_t* output) const {
  const int64_t first = panel * panelChannels();
  routines_->multiply({.words = words_,
                       .input = band,
                       .lines = lines,
                       .pixels = part_.width.output,
                       .inputLineStep = staging_.lineStep() * part_.height.stride,
                       .inputPixelStep = staging_.pixelStep() * part_.width.stride,
                       .runOffsets = offsets_.data(),
                       .runCount = std::ssize(offsets_),
                       .runBytes = 4 * runWords_,
                       .weights = wordsOf(weights_) + first * std::ssize(offsets_) * runWords_,
                       .parameters = wordsOf(parameters_) + first * simd::ParameterRows,
                       .channels = static_cast<int32_t>(std::min(panelChannels(), part_.channels - first)),
                       .output = output + first * outputBytes_,
                       .outputLineStep = part_.outputLineStep * outputBytes_,
                       .outputPixelStep = part_.outputPixelStep * outputBytes_,
                       .finish = finish_});
}

void PackedPart::convolveBand(const uint8_t* band, int64_t lines, uint8_t* output) const {
  routines_->depthwise({.floats = words_ == Words::Float,
                        .input = band,
                        .lines = lines,
                        .lineLength = part_.outputLineStep,
                        .period = period_,
                        .inputLineStep = staging_.lineStep() * part_.height.stride,
                        .inputPeriodStep = period_ * inputBytes_ * (part_.width.stride / phasesFor(*routines_, part_)),
                        .tapOffsets = offsets_.data(),
                        .taps = std::ssize(offsets_),
                        .weights = wordsOf(weights_),
                        .parameters = wordsOf(parameters_),
                        .output = output,
                        .finish = finish_});
}

}  // namespace flatlens::fast

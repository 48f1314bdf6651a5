#include "core/ops/tflite/layers/packed_part.h"

#include <cstring>
#include <numeric>

#include "core/kernels/simd/instruction_sets.h"

namespace flatlens::fast {
namespace {

using simd::Words;

/// What is taken off a stored weight to make it a signed byte.
int32_t middleOf(const LayerNumbers& numbers) { return numbers.inputType == ElementType::UInt8 ? 128 : 0; }

/// What quads then lack of each weight. They make it up with one more product, so it must be one byte for all channels.
std::optional<int32_t> sharedRest(const LayerNumbers& numbers) {
  const int32_t zero = numbers.weightZeros.empty() ? 0 : numbers.weightZeros.front(), rest = middleOf(numbers) - zero;
  if (rest > INT8_MAX || std::ranges::count(numbers.weightZeros, zero) < std::ssize(numbers.weightZeros)) return {};
  return rest;
}

Words wordsFor(const simd::Routines& routines, const LayerPart& part, const LayerNumbers& numbers) {
  if (numbers.floats()) return Words::Float;
  const bool fits = sharedRest(numbers) && !(part.depthwise && numbers.finish.keepSums);
  return routines.hasQuads && fits ? Words::Quads : Words::Pairs;
}

/// How many elements of a depthwise line are computed as one.
int64_t blockFor(const simd::Routines& routines, Words words) {
  return routines.lanes * (words == Words::Quads ? 4 : 1);
}

/// Whether the lines of a depthwise part of quads can share the rows that they read.
bool sharesRows(const LayerPart& part) {
  const WindowAxis& height = part.height;
  return height.filter == 3 && part.width.filter <= 3 && height.stride <= (height.dilation == 1 ? 2 : 1);
}

/// A strided depthwise line is flat only if each pixel is whole blocks, or else once its phases are set apart.
int32_t phasesFor(const simd::Routines& routines, const LayerPart& part, Words words) {
  const bool isFlat = part.channels % blockFor(routines, words) == 0 || part.width.output == 1;
  return part.depthwise && !isFlat ? part.width.stride : 1;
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
      if constexpr (sizeof(Packed) < 4) weight = static_cast<Packed>(stored - strip.zeros[channel]);
      if constexpr (sizeof(Packed) < 4) strip.sums[channel] += weight;
      std::memcpy(to + 4 * channel, &weight, sizeof weight);
    }
  }
  shared.sums = strip.sums;
}

auto packerFor(Words words, ElementType type) {
  if (words == Words::Float) return packWeights<int32_t, int32_t>;
  if (words == Words::Quads)
    return type == ElementType::Int8 ? packWeights<int8_t, int8_t> : packWeights<uint8_t, int8_t>;
  return type == ElementType::Int8 ? packWeights<int8_t, int16_t> : packWeights<uint8_t, int16_t>;
}

int32_t entryOf(const std::vector<int32_t>& list, int32_t channel) { return list.empty() ? 0 : list[channel]; }

}  // namespace

PackedPart::PackedPart(const simd::Routines& routines, const LayerPart& part, const LayerNumbers& numbers)
    : routines_(&routines),
      part_(part),
      words_(wordsFor(routines, part, numbers)),
      staging_(part, numbers.inputType, numbers.inputZero, stagedBytesFor(routines, part, words_),
               phasesFor(routines, part, words_)),
      finish_(numbers.finish),
      inputBytes_(numbers.inputBytes()),
      outputBytes_(numbers.outputBytes()) {
  finish_.rectified = finish_.min >= finish_.zero;
  if (words_ == Words::Quads) weightRest_ = sharedRest(numbers).value_or(0);
  part.depthwise ? packDepthwise(numbers) : packPanels(numbers);
}

int32_t PackedPart::takenOff(const LayerNumbers& numbers, int32_t channel) const {
  return words_ == Words::Quads ? middleOf(numbers) : entryOf(numbers.weightZeros, channel);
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
    for (int32_t i = 0; i < strip.channels; ++i) strip.zeros[i] = takenOff(numbers, channel + i);
    for (int64_t tap = 0; tap < int64_t{part_.height.filter} * part_.width.filter; ++tap) {
      strip.first = part_.firstWeight + slot * part_.weightChannelStep +
                    tap / part_.width.filter * part_.weightRowStep + tap % part_.width.filter * part_.weightColumnStep;
      strip.lanes = firstLane + tap / runTaps * runWords_ * strip.wordStep;
      strip.position = tap % runTaps * part_.inputChannels;
      pack(strip);
    }
    const auto rests = static_cast<int32_t>(weightRest_ * std::ssize(offsets_) * runTaps * part_.inputChannels);
    for (int32_t i = 0; i < strip.channels; ++i) setParameters(numbers, slot + i, channel + i, strip.sums[i] + rests);
  }
  if (weightRest_ == 0) return;
  rests_ = zeroWords(runWords_);
  std::memset(rests_.writable(), weightRest_, runTaps * part_.inputChannels);
}

void PackedPart::packDepthwise(const LayerNumbers& numbers) {
  const int64_t lanes = routines_->lanes, block = blockFor(*routines_, words_), perWord = block / lanes;
  const int64_t width = part_.width.filter, taps = part_.height.filter * width;
  const int64_t wordTaps = words_ == Words::Quads && sharesRows(part_) ? width : perWord;
  const int64_t words = divideUp(taps, wordTaps);
  const auto tapsOf = [&](int64_t word) { return std::min(wordTaps, taps - word * wordTaps); };
  if (weightRest_ != 0) rests_ = zeroWords(words);
  for (int64_t word = 0; word < words; ++word) {
    for (int64_t i = 0; i < perWord; ++i) {
      const int64_t tap = word * wordTaps + std::min(i, tapsOf(word) - 1);
      offsets_.push_back(staging_.tapOffset(tap / width, tap % width));
    }
    if (weightRest_ != 0) std::memset(rests_.writable() + 4 * word, weightRest_, tapsOf(word));
  }
  period_ = std::min(std::lcm<int64_t>(part_.channels, block), divideUp(part_.outputLineStep, block) * block);
  weights_ = zeroWords(period_ * words);
  parameters_ = zeroWords(period_ * simd::ParameterRows);
  const auto pack = packerFor(words_, numbers.inputType);
  for (int64_t element = 0; element < period_; ++element) {
    const auto channel = static_cast<int32_t>(element % part_.channels);
    const int64_t first = element - element % block;
    const int64_t lane = words_ == Words::Quads ? simd::zippedLane(element - first, lanes) : element - first;
    WeightStrip strip{.weights = numbers.weights,
                      .inputStep = part_.weightColumnStep,
                      .channels = 1,
                      .zeros = {takenOff(numbers, channel)}};
    for (int64_t word = 0; word < words; ++word) {
      strip.first = word * wordTaps * part_.weightColumnStep + channel;
      strip.inputs = tapsOf(word);
      strip.lanes = weights_.writable() + 4 * (first * words + word * block + lane);
      pack(strip);
    }
    setParameters(numbers, first + lane, channel, static_cast<int32_t>(strip.sums[0] + weightRest_ * taps));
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
  finish_.rectified &= multiplier.shift <= -2 && multiplier.shift >= -23;
  finish_.scaling = *simdScaling(multiplier);
  const simd::Scale scale = simdScale(multiplier);
  lane[simd::Mantissa * lanes] = scale.mantissa;
  lane[simd::LeftShift * lanes] = scale.left;
  lane[simd::RightShift * lanes] = scale.right;
}

/// A band is small enough for the cache, yet large enough to repay reading the weights and the lines it shares with its
/// neighbours.
int64_t PackedPart::linesOfBand() const {
  constexpr int64_t bandBytes = 32 << 10;
  const WindowAxis& height = part_.height;
  const int64_t lineBytes = staging_.lineStep() * height.stride + part_.outputLineStep * outputBytes_;
  const int64_t lines =
      std::max({bandBytes / lineBytes, 4 * (height.span() - 1) / height.stride, divideUp(96, part_.width.output)});
  // Tiles are 4, 6 or 8 pixels high.
  return part_.width.output == 1 ? lines - lines % 24 : lines;
}

void PackedPart::run(std::span<const uint8_t> input, uint8_t* output, ThreadPool& threads) const {
  const WindowAxis& height = part_.height;
  int64_t bandLines = linesOfBand();
  const int64_t shares = threads.threadCount(), panels = panelCount();
  // Each thread gets as many lines, so that it also finds those of the layer before in its own cache. A small image is
  // shared out by its panels instead, if those come out even.
  const bool hasEvenPanels = part_.channels % (shares * panelChannels()) == 0 || panels >= 8 * shares;
  if (shares > 1 && (part_.depthwise || height.output >= shares * bandLines ||
                     (!hasEvenPanels && int64_t{height.output} * part_.width.output >= 16 * shares))) {
    const int64_t tile = part_.width.output == 1 ? 6 : 1;
    const int64_t evenBands = shares * std::max<int64_t>(height.output / (shares * bandLines), 1);
    bandLines = divideUp(height.output, evenBands * tile) * tile;
  }
  const int64_t bands = divideUp(height.output, bandLines);
  const int64_t imageBytes = int64_t{height.input} * part_.width.input * part_.inputPixelStep * inputBytes_;
  const int64_t outputVectors =
      part_.batches * height.output * part_.width.output * divideUp(part_.channels, routines_->lanes);

  spread(threads, part_.batches * bands * panels, outputVectors * (std::ssize(offsets_) * runWords_ + 10),
         [&](int64_t begin, int64_t end) {
           for (int64_t unit = begin; unit < end;) {
             const int64_t batch = unit / panels / bands;
             const int64_t first = unit / panels % bands * bandLines;
             const int64_t lines = std::min(bandLines, height.output - first);
             const Lines image{input.subspan(part_.firstInput * inputBytes_ + batch * imageBytes)};
             uint8_t* target =
                 output +
                 (part_.firstOutput + batch * part_.outputBatchStep + first * part_.outputLineStep) * outputBytes_;
             const int64_t count = std::min(panels - unit % panels, end - unit);
             runBand(image, first, lines, unit % panels, count, target);
             unit += count;
           }
         });
}

void PackedPart::runLines(Lines input, int64_t first, int64_t count, uint8_t* output) const {
  for (int64_t done = 0, lines = linesOfBand(); done < count; done += lines)
    runBand(input, first + done, std::min(lines, count - done), 0, panelCount(),
            output + done * part_.outputLineStep * outputBytes_);
}

void PackedPart::runBand(Lines input, int64_t first, int64_t lines, int64_t firstPanel, int64_t panels,
                         uint8_t* output) const {
  if (part_.depthwise && words_ == Words::Float && part_.channels == period_ && part_.inputPixelStep == period_) {
    for (int64_t i = 0; i < lines; ++i) convolveInPlace(input, first + i, output + 4 * i * part_.outputLineStep);
    return;
  }
  const uint8_t* band = staging_.band(*routines_, input, first, lines);
  part_.depthwise ? convolveBand(band, lines, output) : multiplyBand(band, lines, firstPanel, panels, output);
}

void PackedPart::multiplyBand(const uint8_t* band, int64_t lines, int64_t firstPanel, int64_t panels,
                              uint8_t* output) const {
  simd::ProductJob job{.words = words_,
                       .input = band,
                       .lines = lines,
                       .pixels = part_.width.output,
                       .inputLineStep = staging_.lineStep() * part_.height.stride,
                       .inputPixelStep = staging_.pixelStep() * part_.width.stride,
                       .runOffsets = offsets_.data(),
                       .runCount = std::ssize(offsets_),
                       .runBytes = 4 * runWords_,
                       .outputLineStep = part_.outputLineStep * outputBytes_,
                       .outputPixelStep = part_.outputPixelStep * outputBytes_,
                       .finish = finish_};
  Bytes terms;
  if (weightRest_ != 0) {
    terms = Bytes::allocate(4 * lines * job.pixels);
    simd::ProductJob ofRest = job;
    ofRest.weights = wordsOf(rests_);
    ofRest.output = terms.writable();
    routines_->sumPixels(ofRest);
    job.pixelTerms = wordsOf(terms);
  }
  for (int64_t panel = firstPanel; panel < firstPanel + panels; ++panel) {
    const int64_t first = panel * panelChannels();
    job.weights = wordsOf(weights_) + first * std::ssize(offsets_) * runWords_;
    job.parameters = wordsOf(parameters_) + first * simd::ParameterRows;
    job.channels = static_cast<int32_t>(std::min(panelChannels(), part_.channels - first));
    job.output = output + first * outputBytes_;
    routines_->multiply(job);
  }
}

void PackedPart::convolveInPlace(Lines input, int64_t line, uint8_t* output) const {
  const WindowAxis &height = part_.height, &width = part_.width;
  const int64_t lineBytes = 4 * period_ * width.input, top = height.origin(line);
  const int64_t first = std::max<int64_t>(divideUp(-top, height.dilation), 0);
  const int64_t rows = std::min<int64_t>(divideUp(height.input - top, height.dilation), height.filter) - first;
  const int64_t skipped = rows > 0 ? top + first * height.dilation - input.first : 0;
  routines_->directDepthwise({.input = input.bytes.data() + skipped * lineBytes,
                              .rows = rows,
                              .rowStep = height.dilation * lineBytes,
                              .width = width.input,
                              .channels = period_,
                              .columns = width.filter,
                              .stride = width.stride,
                              .dilation = width.dilation,
                              .padding = width.padding,
                              .outputWidth = width.output,
                              .taps = std::ssize(offsets_),
                              .weights = wordsOf(weights_) + first * width.filter * routines_->lanes,
                              .parameters = wordsOf(parameters_),
                              .output = output,
                              .finish = finish_});
}

void PackedPart::convolveBand(const uint8_t* band, int64_t lines, uint8_t* output) const {
  const int64_t pixelsApart = part_.width.stride / phasesFor(*routines_, part_, words_);
  routines_->depthwise({.words = words_,
                        .input = band,
                        .lines = lines,
                        .lineLength = part_.outputLineStep,
                        .period = period_,
                        .inputLineStep = staging_.lineStep() * part_.height.stride,
                        .inputPeriodStep = period_ * inputBytes_ * pixelsApart,
                        .tapOffsets = offsets_.data(),
                        .taps = std::ssize(offsets_),
                        .weights = wordsOf(weights_),
                        .parameters = wordsOf(parameters_),
                        .output = output,
                        .finish = finish_,
                        .rests = weightRest_ != 0 ? wordsOf(rests_) : nullptr,
                        .stride = sharesRows(part_) ? part_.height.stride : 0,
                        .dilation = part_.height.dilation});
}

}  // namespace flatlens::fast

// The front end of speech models, in double precision as in LiteRT.

#include <bit>
#include <numbers>

#include <unsupported/Eigen/FFT>

#include "core/base/limits.h"
#include "core/ops/catalog.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/expectations.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {
namespace {

struct SpectrogramOptions {
  int32_t windowSize;
  int32_t stride;
  bool squared;

  /// The window is padded to a power of two.
  int32_t transformSize() const;
};

struct CepstrumOptions {
  int32_t lowestHertz;
  int32_t highestHertz;
  int32_t bands;
  int32_t coefficients;
};

int32_t audioCount(const Operator& op, const char* key, int64_t least, int64_t most = 1 << 24) {
  const int64_t value = flexInteger(customOptionsMap(op)[key]);
  require(value >= least && value <= most, "its option {} must be from {} to {} but is {}", key, least, most, value);
  return static_cast<int32_t>(value);
}

int32_t SpectrogramOptions::transformSize() const { return static_cast<int32_t>(std::bit_ceil<uint32_t>(windowSize)); }

SpectrogramOptions spectrogramOptions(const Operator& op) {
  return {audioCount(op, "window_size", 2), audioCount(op, "stride", 1),
          customOptionsMap(op)["magnitude_squared"].AsBool()};
}

CepstrumOptions cepstrumOptions(const Operator& op) {
  const int32_t lowest = audioCount(op, "lower_frequency_limit", 0);
  const int32_t bands = audioCount(op, "filterbank_channel_count", 1, limits::filterBands);
  return {lowest, audioCount(op, "upper_frequency_limit", lowest + 1), bands,
          audioCount(op, "dct_coefficient_count", 1, bands)};
}

OutputTypes spectrogramRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& sound = c.shapeOfRank(0, 2);
  const SpectrogramOptions options = spectrogramOptions(c.op());
  const int32_t frames = sound[0] < options.windowSize ? 0 : 1 + (sound[0] - options.windowSize) / options.stride;
  return {{ElementType::Float32, {sound[1], frames, options.transformSize() / 2 + 1}}};
}

OutputTypes cepstrumRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  expectType(c, 1, {ElementType::Int32});
  expectOneElement(c, 1);
  const Shape& spectrogram = c.shapeOfRank(0, 3);
  require(spectrogram[2] >= 2, "its spectrogram must have two frequencies or more");
  return {{ElementType::Float32, {spectrogram[0], spectrogram[1], cepstrumOptions(c.op()).coefficients}}};
}

void audioSpectrogram(KernelCall& call) {
  const SpectrogramOptions options = spectrogramOptions(call.op());
  const std::span<const float> samples = call.input<float>(0);
  float* output = call.output<float>().data();
  const Shape& shape = call.outputShape();
  std::vector<double> hann(options.windowSize);
  for (size_t i = 0; i < hann.size(); ++i) hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / hann.size());

  Eigen::FFT<double> fft;
  std::vector<std::complex<double>> window(options.transformSize()), spectrum(window.size());
  for (int64_t channel = 0; channel < shape[0]; ++channel) {
    for (int64_t frame = 0; frame < shape[1]; ++frame) {
      for (size_t i = 0; i < hann.size(); ++i)
        window[i] = hann[i] * samples[(frame * options.stride + i) * shape[0] + channel];
      fft.fwd(spectrum.data(), window.data(), std::ssize(window));
      for (int32_t bin = 0; bin < shape[2]; ++bin) {
        const auto power = static_cast<float>(std::norm(spectrum[bin]));
        *output++ = options.squared ? power : std::sqrt(power);
      }
    }
  }
}

/// A frequency bin lies on the falling side of one triangular band and the rising side of the next. Bands count from
/// 1 here, so that both always exist.
struct MelBin {
  int64_t bin;
  int32_t fallingBand;
  double fallingShare;
};

std::vector<MelBin> melBins(const CepstrumOptions& options, int32_t binCount, int64_t sampleRate) {
  require(sampleRate > 0, "its sample rate must be positive but is {}", sampleRate);
  const auto mel = [](double hertz) { return 1127 * std::log1p(hertz / 700); };
  const double spacing = (mel(options.highestHertz) - mel(options.lowestHertz)) / (options.bands + 1);
  const auto peak = [&](int32_t band) { return mel(options.lowestHertz) + spacing * band; };
  const double binWidth = 0.5 * sampleRate / (binCount - 1);
  const auto last = static_cast<int64_t>(options.highestHertz / binWidth);
  require(last < binCount, "its upper_frequency_limit is above half the sample rate of {}", sampleRate);
  std::vector<MelBin> bins;
  int32_t band = 0;
  for (auto bin = static_cast<int64_t>(1.5 + options.lowestHertz / binWidth); bin <= last; ++bin) {
    const double pitch = mel(bin * binWidth);
    while (band < options.bands && peak(band + 1) < pitch) ++band;
    bins.push_back({bin, band, (peak(band + 1) - pitch) / (peak(band + 1) - peak(band))});
  }
  return bins;
}

void melCepstrum(KernelCall& call) {
  constexpr double quietest = 1e-12;
  const CepstrumOptions options = cepstrumOptions(call.op());
  const int32_t binCount = call.shape(0)[2];
  const std::vector<MelBin> bins = melBins(options, binCount, call.integer(1));
  float* output = call.output<float>().data();
  for (std::span<const float> powers = call.input<float>(0); !powers.empty(); powers = powers.subspan(binCount)) {
    std::vector<double> bands(options.bands + 2);
    for (const MelBin& bin : bins) {
      const double magnitude = std::sqrt(double{powers[bin.bin]});
      bands[bin.fallingBand] += magnitude * bin.fallingShare;
      bands[bin.fallingBand + 1] += magnitude * (1 - bin.fallingShare);
    }
    for (double& band : bands) band = std::log(std::max(band, quietest));
    for (int32_t k = 0; k < options.coefficients; ++k) {
      double sum = 0;
      for (int32_t band = 1; band <= options.bands; ++band)
        sum += bands[band] * std::cos(std::numbers::pi * k * (band - 0.5) / options.bands);
      *output++ = static_cast<float>(sum * std::sqrt(2.0 / options.bands));
    }
  }
}

const Family soundFeatures([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:AudioSpectrogram", Category::Custom, {"samples"}, "",
          "Gives the strength of each frequency in overlapping windows of a sound.")
      .outputs({"spectrogram"})
      .computes(spectrogramRule, {Float32, unprepared<audioSpectrogram>});
  ops.add("CUSTOM:Mfcc", Category::Custom, {"spectrogram", "sample_rate"}, "",
          "Sums a spectrogram into mel bands, and gives the cosine transform of their logarithms.")
      .outputs({"coefficients"})
      .computes(cepstrumRule, {Float32, unprepared<melCepstrum>});
});

}  // namespace

}  // namespace flatlens

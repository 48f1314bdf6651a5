// The front end of speech models, in double precision as in LiteRT.

#include <cmath>
#include <complex>
#include <numbers>

#include <unsupported/Eigen/FFT>

#include "core/kernels/reference/families.h"
#include "core/ops/audio_options.h"

namespace flatlens {
namespace {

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

}  // namespace

std::vector<Kernel> audioKernels() {
  return {{"CUSTOM:AudioSpectrogram", "float32", unprepared<audioSpectrogram>},
          {"CUSTOM:Mfcc", "float32", unprepared<melCepstrum>}};
}

}  // namespace flatlens

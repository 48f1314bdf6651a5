// TFLite Micro's audio front end, as microWakeWord sets it.

#include <numbers>

#include "core/kernels/fixed_audio.h"
#include "core/samples/front_end.h"
#include "core/samples/sound.h"

namespace flatlens {
namespace {

constexpr int windowLength = 480, spectrumLength = 512, bandCount = 40, sampleRate = 16'000;
constexpr int weightBits = 12, estimateBits = 10, shareBits = 14;
/// The logarithm gets back what the spectrum divided by, less the half of the weights' bits that the root leaves.
constexpr int correctionBits = 9 - weightBits / 2;

int16_t fixedWeight(float share) { return static_cast<int16_t>(std::floor(share * (1 << weightBits) + 0.5F)); }

/// All in float32, since the tables must come out to the bit.
struct MicroTables {
  struct Bin {
    int index;
    int band;  ///< it is on the falling side of the band before this one, and on the rising side of this one
    int16_t falling;
    int16_t rising;
  };

  MicroTables() {
    const float turn = std::numbers::pi_v<float> * 2 / windowLength;
    for (int i = 0; i < windowLength; ++i) window.push_back(fixedWeight(0.5F - 0.5F * std::cos(turn * (i + 0.5F))));
    placeBins();
    fitGains();
  }

  void placeBins() {
    constexpr float lowest = 125, highest = 7500, hertzEach = static_cast<float>(sampleRate) / spectrumLength;
    const auto mel = [](float hertz) { return 1127 * std::log1p(hertz / 700); };
    const auto edge = [&](int k) { return mel(lowest) + (mel(highest) - mel(lowest)) / (bandCount + 1) * k; };
    for (int index = static_cast<int>(1.5F + lowest / hertzEach), band = 0;; ++index) {
      const float pitch = mel(index * hertzEach);
      while (pitch > edge(band + 1)) ++band;
      if (band > bandCount) return;
      const float falling = (edge(band + 1) - pitch) / (edge(band + 1) - edge(band));
      bins.push_back({index, band, fixedWeight(falling), fixedWeight(1 - falling)});
    }
  }

  /// gain = 2^21 * (noise + 80)^-0.95, as a parabola through the ends and the middle of each octave.
  void fitGains() {
    const auto gain = [](double noise) {
      const float real =
          0x1p21F * std::pow(static_cast<float>(noise) / (1 << (estimateBits - correctionBits)) + 80, -0.95F);
      return static_cast<int16_t>(std::min(real + 0.5F, 32767.0F));
    };
    gains = {gain(0), gain(1)};
    for (double start = 2; start < 0x1p32; start *= 2) {
      const int first = gain(start), whole = gain(2 * start) - first, slope = 4 * (gain(1.5 * start) - first) - whole;
      for (const int number : {first, slope, whole - slope, 0}) gains.push_back(static_cast<int16_t>(number));
    }
  }

  std::vector<int16_t> window;
  std::vector<Bin> bins;
  std::vector<int16_t> gains;
  FixedSpectrum spectrum{spectrumLength};
};

Array microFeatures(std::span<const float> frame, std::span<uint32_t> noise) {
  static const MicroTables tables;
  std::array<int16_t, windowLength> samples{};
  for (int i = 0; i < windowLength; ++i)
    samples[i] = static_cast<int16_t>(wholeSample(frame[i]) * tables.window[i] >> weightBits);
  const int headroom = headroomOf(samples);
  for (int16_t& sample : samples) sample = static_cast<int16_t>(sample << headroom);
  std::array<int16_t, spectrumLength + 2> parts{};
  tables.spectrum.transform(samples, parts);

  std::array<uint64_t, bandCount + 2> energies{};
  for (const MicroTables::Bin& bin : tables.bins) {
    const int real = parts[size_t{2} * bin.index], imaginary = parts[size_t{2} * bin.index + 1];
    const int64_t energy = real * real + imaginary * imaginary;
    energies[bin.band] += energy * bin.falling;
    energies[bin.band + 1] += energy * bin.rising;
  }

  const auto share = [](double real) { return static_cast<uint32_t>(real * (1 << shareBits)); };
  const NoiseFilter filter{shareBits, estimateBits, share(0.05), false};
  std::vector<float> features;
  for (int band = 0; band < bandCount; ++band) {
    const uint32_t newShare = share(band % 2 == 0 ? 0.025 : 0.06);
    const uint32_t clean =
        filter(roundedRoot(energies[band + 1]) >> headroom, newShare, share(1) - newShare, noise[band]);
    const uint32_t level = normalizedEnergy(clean, noise[band], tables.gains, 21 - correctionBits - 12);
    features.push_back(static_cast<float>(scaledLog(level << correctionBits, 64)) * (10.0F / 256));
  }
  return Array::of({bandCount}, features);
}

}  // namespace

FrontEnd microFrontEnd() {
  return {"microfrontend", sampleRate, windowLength, sampleRate / 100, bandCount, [] {
            return [noise = std::array<uint32_t, bandCount>()](std::span<const float> frame) mutable {
              return microFeatures(frame, noise);
            };
          }};
}

}  // namespace flatlens

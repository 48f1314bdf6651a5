#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

// The integer steps of TFLite Micro's audio front end.
namespace flatlens {

/// The spectrum of real int16 samples, divided by their number, as KissFFT's 16-bit build rounds it.
class FixedSpectrum {
 public:
  /// Fails unless the length is a power of two from 4 to 2^20.
  explicit FixedSpectrum(int64_t length);

  /// Samples that are missing count as 0. `bins` gets length / 2 + 1 pairs of a real and an imaginary part.
  void transform(std::span<const int16_t> samples, std::span<int16_t> bins) const;

  using Pair = std::array<int16_t, 2>;

 private:
  void halfTransform(const Pair* in, int64_t step, std::span<Pair> out) const;

  std::vector<Pair> turns_;      ///< for the transform of half the length
  std::vector<Pair> halfTurns_;  ///< to part that into the real one
};

/// The bits of left shift that bring the largest magnitude to 15 bits.
int headroomOf(std::span<const int16_t> samples);

/// To nearest, but never past half as many bits as the number has, counting 32 or 64.
uint32_t roundedRoot(uint64_t x);

/// Follows the noise in one channel and takes it off. Shares have `shareBits` fractional bits.
struct NoiseFilter {
  int shareBits;
  int estimateBits;
  uint32_t floorShare;  ///< of the signal that always remains
  bool clamps;          ///< the estimate never exceeds the signal

  uint32_t operator()(uint32_t signal, uint32_t newShare, uint32_t oldShare, uint32_t& estimate) const;
};

/// Per-channel energy normalization. `gains` has 125 numbers: 3 values, and a parabola for each octave of the noise.
uint32_t normalizedEnergy(uint32_t signal, uint32_t noise, std::span<const int16_t> gains, int shift);

/// scale * ln(x), or 0 for an x below 2.
uint32_t scaledLog(uint32_t x, uint32_t scale);

}  // namespace flatlens

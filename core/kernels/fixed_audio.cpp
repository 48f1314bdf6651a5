#include "core/kernels/fixed_audio.h"

#include <bit>
#include <numbers>

#include "core/base/error.h"
#include "core/kernels/requantize.h"

namespace flatlens {
namespace {

using Pair = FixedSpectrum::Pair;

int16_t fromQ30(int32_t x) { return static_cast<int16_t>((x + (1 << 14)) >> 15); }

Pair turned(Pair a, Pair b) { return {fromQ30(a[0] * b[0] - a[1] * b[1]), fromQ30(a[0] * b[1] + a[1] * b[0])}; }

Pair dividedBy(Pair a, int divisor) { return turned(a, {static_cast<int16_t>(32767 / divisor), 0}); }

Pair pairOf(int real, int imaginary) { return {static_cast<int16_t>(real), static_cast<int16_t>(imaginary)}; }

Pair unitAt(double angle) {
  const auto part = [](double x) { return static_cast<int>(std::floor(0.5 + 32767 * x)); };
  return pairOf(part(std::cos(angle)), part(std::sin(angle)));
}

}  // namespace

FixedSpectrum::FixedSpectrum(int64_t length) {
  require(length >= 4 && length <= 1 << 20 && std::has_single_bit(static_cast<uint64_t>(length)),
          "its length is {}, and flatlens takes only powers of two from 4 on", length);
  const int64_t half = length / 2;
  for (int64_t i = 0; i < half; ++i) turns_.push_back(unitAt(-2 * std::numbers::pi * i / half));
  for (int64_t i = 0; i <= half / 2; ++i)
    halfTurns_.push_back(unitAt(-std::numbers::pi * (static_cast<double>(i) / half + 0.5)));
}

/// Decimation in time, by 4 while that is possible. Each stage divides by its radix first.
void FixedSpectrum::halfTransform(const Pair* in, int64_t step, std::span<Pair> out) const {
  if (out.size() == 1) return void(out[0] = *in);
  const int radix = out.size() >= 4 ? 4 : 2;
  const int64_t part = std::ssize(out) / radix;
  for (int p = 0; p < radix; ++p) halfTransform(in + p * step, step * radix, out.subspan(p * part, part));
  for (int64_t k = 0; k < part; ++k) {
    std::array<Pair, 4> terms{};
    for (int p = 0; p < radix; ++p) {
      terms[p] = dividedBy(out[p * part + k], radix);
      if (p > 0) terms[p] = turned(terms[p], turns_[p * k * step]);
    }
    for (int q = 0; q < radix; ++q) {
      Pair sum{};
      for (int p = 0; p < radix; ++p) {
        Pair term = terms[p];
        for (int quarter = p * q * 4 / radix % 4; quarter > 0; --quarter) term = pairOf(term[1], -term[0]);
        sum = pairOf(sum[0] + term[0], sum[1] + term[1]);
      }
      out[q * part + k] = sum;
    }
  }
}

void FixedSpectrum::transform(std::span<const int16_t> samples, std::span<int16_t> bins) const {
  const size_t half = turns_.size();
  std::vector<Pair> packed(half), z(half);
  for (size_t i = 0; i < std::min(samples.size(), 2 * half); ++i) packed[i / 2][i % 2] = samples[i];
  halfTransform(packed.data(), 1, z);
  const auto store = [&](size_t bin, Pair value) { std::ranges::copy(value, &bins[2 * bin]); };
  const Pair first = dividedBy(z[0], 2);
  store(0, pairOf(first[0] + first[1], 0));
  store(half, pairOf(first[0] - first[1], 0));
  for (size_t k = 1; k <= half / 2; ++k) {
    const Pair a = dividedBy(z[k], 2), b = dividedBy(pairOf(z[half - k][0], -z[half - k][1]), 2);
    const Pair even = pairOf(a[0] + b[0], a[1] + b[1]), odd = turned(pairOf(a[0] - b[0], a[1] - b[1]), halfTurns_[k]);
    store(k, pairOf((even[0] + odd[0]) >> 1, (even[1] + odd[1]) >> 1));
    store(half - k, pairOf((even[0] - odd[0]) >> 1, (odd[1] - even[1]) >> 1));
  }
}

int headroomOf(std::span<const int16_t> samples) {
  unsigned largest = 0;
  for (const int16_t sample : samples) largest = std::max<unsigned>(largest, std::abs(sample));
  return largest == 0 ? 0 : std::max(15 - static_cast<int>(std::bit_width(largest)), 0);
}

uint32_t roundedRoot(uint64_t x) {
  const uint64_t most = x >> 32 == 0 ? UINT16_MAX : UINT32_MAX;
  uint64_t root = std::min(static_cast<uint64_t>(std::sqrt(static_cast<double>(x))), most);
  while (root * root > x) --root;
  return static_cast<uint32_t>(std::min(root + (x - root * root > root ? 1 : 0), most));
}

uint32_t NoiseFilter::operator()(uint32_t signal, uint32_t newShare, uint32_t oldShare, uint32_t& estimate) const {
  const uint32_t fine = signal << estimateBits;
  estimate = static_cast<uint32_t>((uint64_t{fine} * newShare + uint64_t{estimate} * oldShare) >> shareBits);
  const uint32_t noise = std::min(estimate, fine);
  if (clamps) estimate = noise;
  return std::max((fine - noise) >> estimateBits, static_cast<uint32_t>(uint64_t{signal} * floorShare >> shareBits));
}

uint32_t normalizedEnergy(uint32_t signal, uint32_t noise, std::span<const int16_t> gains, int shift) {
  int16_t gain = gains[std::min(noise, 2U)];
  if (noise > 2) {
    const int width = static_cast<int>(std::bit_width(noise));
    const std::span<const int16_t> curve = gains.subspan(4 * width - 6);
    const auto along = static_cast<int32_t>(noise << (32 - width) >> 21 & 1023);
    gain = static_cast<int16_t>(curve[0] + ((((curve[2] * along >> 5) + curve[1] * 32) * along + (1 << 14)) >> 15));
  }
  // The ratio has 12 fractional bits and the result 6: r^2 / 4 below 2, and r - 1 from there.
  const auto ratio = static_cast<uint32_t>(uint64_t{signal} * static_cast<uint32_t>(gain) >> shift);
  return ratio < 2 << 12 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
}

uint32_t scaledLog(uint32_t x, uint32_t scale) {
  if (x < 2) return 0;
  // log2(1 + f) - f at 128 steps, in Q16.
  static const auto bulges = [] {
    std::array<int32_t, 129> table{};
    for (int i = 0; i <= 128; ++i)
      table[i] = static_cast<int32_t>(std::lround(65536 * (std::log2(1 + i / 128.0) - i / 128.0)));
    return table;
  }();
  const int whole = static_cast<int>(std::bit_width(x)) - 1;
  const auto fraction = static_cast<int32_t>(x << (31 - whole) >> 15 & 0xffff);
  const int32_t low = bulges[fraction >> 9], rise = bulges[(fraction >> 9) + 1] - low;
  const int64_t log2 = (whole << 16) + fraction + low + (rise * (fraction & 511) >> 16);
  const auto natural = static_cast<uint32_t>(shiftWithTiesUpward(std::llround(65536 * std::numbers::ln2) * log2, 16));
  return (scale * natural + (1 << 15)) >> 16;
}

}  // namespace flatlens

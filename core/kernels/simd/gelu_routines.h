#pragma once

#include "core/kernels/simd/exponential_routines.h"

// GELU through the four quotients of polynomials by which C libraries descended from fdlibm compute erfcf.
namespace flatlens::simd {
namespace {

/// From the highest power down. The denominator ends in 1.
struct Quotient {
  float numerator[8], denominator[8];
};

constexpr Quotient inSquare = {
    {0, 0, 0, -2.3763017452e-05F, -5.7702702470e-03F, -2.8481749818e-02F, -3.2504209876e-01F, 1.2837916613e-01F},
    {0, 0, 0, -3.9602282413e-06F, 1.3249473704e-04F, 5.0813062117e-03F, 6.5022252500e-02F, 3.9791721106e-01F}};
constexpr Quotient aroundOne = {{0, -2.1663755178e-03F, 3.5478305072e-02F, -1.1089469492e-01F, 3.1834661961e-01F,
                                 -3.7220788002e-01F, 4.1485610604e-01F, -2.3621185683e-03F},
                                {0, 0, 1.1984500103e-02F, 1.3637083583e-02F, 1.2617121637e-01F, 7.1828655899e-02F,
                                 5.4039794207e-01F, 1.0642088205e-01F}};
constexpr Quotient nearTail = {{-9.8143291473e+00F, -8.1287437439e+01F, -1.8460508728e+02F, -1.6239666748e+02F,
                                -6.2375331879e+01F, -1.0558626175e+01F, -6.9385856390e-01F, -9.8649440333e-03F},
                               {-6.0424413532e-02F, 6.5702495575e+00F, 1.0863500214e+02F, 4.2900814819e+02F,
                                6.4538726807e+02F, 4.3456588745e+02F, 1.3765776062e+02F, 1.9651271820e+01F}};
constexpr Quotient farTail = {{0, -4.8351919556e+02F, -1.0250950928e+03F, -6.3756646729e+02F, -1.6063638306e+02F,
                               -1.7757955551e+01F, -7.9928326607e-01F, -9.8649431020e-03F},
                              {0, -2.2440952301e+01F, 4.7452853394e+02F, 2.5530502930e+03F, 3.1998581543e+03F,
                               1.5367296143e+03F, 3.2579251099e+02F, 3.0338060379e+01F}};

/// For each power, the four pieces' coefficients side by side.
struct alignas(16) Coefficients {
  constexpr Coefficients() {
    const Quotient pieces[] = {inSquare, aroundOne, nearTail, farTail};
    for (int piece = 0; piece < 4; ++piece)
      for (int i = 0; i < 8; ++i)
        above[i][piece] = pieces[piece].numerator[i], below[i][piece] = pieces[piece].denominator[i];
  }

  float above[8][4] = {}, below[8][4] = {};
};

constexpr Coefficients coefficients;
constexpr float smallEnd = 0.84375F, tailStart = 1.25F;

/// Each step waits for the last, so several vectors go side by side.
template <int size>
[[gnu::always_inline]] inline void findQuotients(const Floats* xs, Floats* quotients) {
  Floats t[size], above[size], below[size];
  Ints piece[size];
  FLATLENS_UNROLLED for (int k = 0; k < size; ++k) {
    const Floats magnitude = magnitudes(xs[k]), square = magnitude * magnitude;
    const Ints isSmall = magnitude < smallEnd, isTail = magnitude >= tailStart;
    piece[k] = isSmall ? splat(0) : magnitude >= 0x1.6db6dap1F ? splat(3) : isTail ? splat(2) : splat(1);
    t[k] = isSmall ? square : isTail ? 1 / square : magnitude - 1;
    above[k] = lookUp(coefficients.above[0], piece[k]), below[k] = lookUp(coefficients.below[0], piece[k]);
  }
  FLATLENS_UNROLLED for (int i = 1; i < 8; ++i) FLATLENS_UNROLLED for (int k = 0; k < size; ++k) {
    above[k] = above[k] * t[k] + lookUp(coefficients.above[i], piece[k]);
    below[k] = below[k] * t[k] + lookUp(coefficients.below[i], piece[k]);
  }
  FLATLENS_UNROLLED for (int k = 0; k < size; ++k) quotients[k] = above[k] / (below[k] * t[k] + 1);
}

/// Sets some lanes of vectors aside in a list, and fetches them back. Only AVX-512 can leave out the others cheaply.
class ChosenLanes {
 public:
  [[gnu::always_inline]] explicit ChosenLanes(Ints mask) : bits_(laneBits(mask)) {}

#ifdef __AVX512F__
  int64_t room() const { return __builtin_popcount(bits_); }
  void put(float* list, Floats values) const { _mm512_storeu_ps(list, _mm512_maskz_compress_ps(bits_, values)); }
  Floats take(const float* list) const { return _mm512_maskz_expand_ps(bits_, load<Floats>(list)); }
#else
  int64_t room() const { return bits_ != 0 ? lanes : 0; }
  static void put(float* list, Floats values) { __builtin_memcpy(list, &values, sizeof values); }
  static Floats take(const float* list) { return load<Floats>(list); }
#endif

 private:
  uint32_t bits_;
};

/// Turns each quotient of the tails into erfc of its magnitude.
inline void findTails(const float* magnitudes, float* quotients, int64_t count) {
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  Floats factors[Exponentials::mostVectors];
  for (int64_t at = 0; at < count; at += lanes) {
    // The square of the leading bits is exact, and the second factor makes up for the rest.
    const auto magnitude = load<Floats>(magnitudes + at);
    const Floats leading = asFloats(asBits(magnitude) & ~0x1FFF);
    const Ints counts = (magnitude >= tailStart) & (magnitude < 28);
    factors[2 * at / lanes] = counts ? -leading * leading - 0.5625F : splat(-200.0F);
    factors[2 * at / lanes + 1] =
        counts ? (leading - magnitude) * (leading + magnitude) + load<Floats>(quotients + at) : Floats{};
  }
  for (int64_t i = 0; i < (count + lanes - 1) / lanes * 2; ++i)
    exponentials.store(reinterpret_cast<uint8_t*>(factors + i), factors[i]);
  exponentials.finish();
  for (int64_t at = 0; at < count; at += lanes) {
    const Floats tail = factors[2 * at / lanes] * factors[2 * at / lanes + 1] / load<Floats>(magnitudes + at);
    __builtin_memcpy(quotients + at, &tail, sizeof tail);
  }
}

[[gnu::always_inline]] inline Floats errorComplement(Floats x, Floats quotient, Floats tail) {
  constexpr float nearErfOfOne = 8.4506291151e-01F;
  const Floats magnitude = magnitudes(x), scaled = x * quotient;
  const Floats small = x < 0.25F ? 1 - (x + scaled) : 0.5F - (scaled + (x - 0.5F));
  const Floats middle = x < 0 ? 1 + (nearErfOfOne + quotient) : (1 - nearErfOfOne) - quotient;
  return magnitude < smallEnd ? small : magnitude >= tailStart ? (x < 0 ? 2 - tail : tail) : middle;
}

/// In short passes over a stretch, whose steps the processor can overlap.
inline void geluOfFloats(const uint8_t* input, uint8_t* output, int64_t length) {
  constexpr int64_t most = Exponentials::mostVectors / 2, together = panelVectors;
  Floats xs[most] = {}, quotients[most];
  alignas(Floats) float tailMagnitudes[(most + 1) * lanes] = {}, tails[(most + 1) * lanes] = {};
  for (int64_t first = 0; first < length; first += most * lanes) {
    const int64_t stretch = smaller(length - first, most * lanes), vectors = (stretch + lanes - 1) / lanes;
    forVectors(stretch, [&](int64_t at, int64_t count) FLATLENS_INLINED {
      xs[at / lanes] = asFloats(loadWords(input + 4 * (first + at), count)) * -0x1.6a09e6p-1F;
    });
    for (int64_t v = 0; v < vectors; v += together) findQuotients<together>(xs + v, quotients + v);
    int64_t kept = 0;
    for (int64_t v = 0; v < vectors; ++v) {
      const ChosenLanes inTail(magnitudes(xs[v]) >= tailStart);
      inTail.put(tailMagnitudes + kept, magnitudes(xs[v]));
      inTail.put(tails + kept, quotients[v]);
      kept += inTail.room();
    }
    findTails(tailMagnitudes, tails, kept);
    const float* tail = tails;
    forVectors(stretch, [&](int64_t at, int64_t count) FLATLENS_INLINED {
      const int64_t v = at / lanes;
      const ChosenLanes inTail(magnitudes(xs[v]) >= tailStart);
      const Floats complement = errorComplement(xs[v], quotients[v], inTail.take(tail));
      tail += inTail.room();
      const Floats x = asFloats(loadWords(input + 4 * (first + at), count));
      storeWords(output + 4 * (first + at), asBits(0.5F * x * complement), count);
    });
  }
}

}  // namespace
}  // namespace flatlens::simd

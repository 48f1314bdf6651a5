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

[[gnu::always_inline]] inline Floats errorComplements(Floats x) {
  const Floats size = asFloats(asBits(x) & INT32_MAX), square = x * x;
  const Ints isSmall = size < 0.84375F, isTail = size >= 1.25F, isFar = size >= 0x1.6db6dap1F;
  const Floats t = isSmall ? square : isTail ? 1 / square : size - 1;
  const auto pick = [&](float small, float middle, float near, float far) {
    return isSmall ? splat(small) : isFar ? splat(far) : isTail ? splat(near) : splat(middle);
  };
  Floats above{}, below{};
  FLATLENS_UNROLLED for (int i = 0; i < 8; ++i) {
    above =
        above * t + pick(inSquare.numerator[i], aroundOne.numerator[i], nearTail.numerator[i], farTail.numerator[i]);
    below = below * t +
            pick(inSquare.denominator[i], aroundOne.denominator[i], nearTail.denominator[i], farTail.denominator[i]);
  }
  const Floats quotient = above / (below * t + 1), scaled = x * quotient;
  constexpr float nearErfOfOne = 8.4506291151e-01F;
  const Floats small = x < 0.25F ? 1 - (x + scaled) : 0.5F - (scaled + (x - 0.5F));
  const Floats middle = x < 0 ? 1 + (nearErfOfOne + quotient) : (1 - nearErfOfOne) - quotient;
  const Floats inner = isSmall ? small : middle;
  if (!anyLane(isTail)) return inner;

  // The square of the leading bits is exact, and the second factor makes up for the rest.
  const Ints counts = isTail & (size < 28);
  const Floats leading = asFloats(asBits(size) & ~0x1FFF);
  const Floats tail = exponentials(counts ? -leading * leading - 0.5625F : splat(-200.0F)) *
                      exponentials(counts ? (leading - size) * (leading + size) + quotient : Floats{}) / size;
  return isTail ? (x < 0 ? 2 - tail : tail) : inner;
}

inline void geluOfFloats(const uint8_t* input, uint8_t* output, int64_t count) {
  for (int64_t i = 0; i < count; i += lanes) {
    const Floats x = asFloats(loadWords(input + 4 * i, count - i));
    storeWords(output + 4 * i, asBits(0.5F * x * errorComplements(x * -0x1.6a09e6p-1F)), count - i);
  }
}

}  // namespace
}  // namespace flatlens::simd

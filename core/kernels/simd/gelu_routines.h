#pragma once

#include "core/kernels/simd/exponential_routines.h"

// GELU through the four quotients of polynomials by which C libraries descended from fdlibm compute erfcf.
namespace flatlens::simd {
namespace {

/// Of the argument's magnitude. Coefficients go from the highest power down, and a denominator ends in a further 1.
struct Piece {
  float end;
  int numeratorTerms, denominatorTerms;
  float numerator[8], denominator[8];
};

constexpr int firstTail = 2, lastPiece = 3;
constexpr Piece pieces[] = {
    {0.84375F,
     5,
     5,
     {-2.3763017452e-05F, -5.7702702470e-03F, -2.8481749818e-02F, -3.2504209876e-01F, 1.2837916613e-01F},
     {-3.9602282413e-06F, 1.3249473704e-04F, 5.0813062117e-03F, 6.5022252500e-02F, 3.9791721106e-01F}},
    {1.25F,
     7,
     6,
     {-2.1663755178e-03F, 3.5478305072e-02F, -1.1089469492e-01F, 3.1834661961e-01F, -3.7220788002e-01F,
      4.1485610604e-01F, -2.3621185683e-03F},
     {1.1984500103e-02F, 1.3637083583e-02F, 1.2617121637e-01F, 7.1828655899e-02F, 5.4039794207e-01F,
      1.0642088205e-01F}},
    {0x1.6db6dap1F,
     8,
     8,
     {-9.8143291473e+00F, -8.1287437439e+01F, -1.8460508728e+02F, -1.6239666748e+02F, -6.2375331879e+01F,
      -1.0558626175e+01F, -6.9385856390e-01F, -9.8649440333e-03F},
     {-6.0424413532e-02F, 6.5702495575e+00F, 1.0863500214e+02F, 4.2900814819e+02F, 6.4538726807e+02F, 4.3456588745e+02F,
      1.3765776062e+02F, 1.9651271820e+01F}},
    {28,
     7,
     7,
     {-4.8351919556e+02F, -1.0250950928e+03F, -6.3756646729e+02F, -1.6063638306e+02F, -1.7757955551e+01F,
      -7.9928326607e-01F, -9.8649431020e-03F},
     {-2.2440952301e+01F, 4.7452853394e+02F, 2.5530502930e+03F, 3.1998581543e+03F, 1.5367296143e+03F, 3.2579251099e+02F,
      3.0338060379e+01F}}};

constexpr float toArgument = -0x1.6a09e6p-1F;

constexpr int64_t stretchVectors = 128;

/// The values that lie beyond a piece, side by side.
struct Leftovers {
  alignas(Floats) uint8_t values[stretchVectors * sizeof(Floats) + sizeof(Group)];
  uint32_t chosen[stretchVectors];  ///< the lanes that they come from
  int64_t bytes = 0;
};

/// Gives `use` the index, the value and the quotient of each vector of whole groups, and sets the leftovers aside.
template <int piece, typename Use>
[[gnu::always_inline]] inline void forQuotients(const uint8_t* input, int64_t first, int64_t end, Leftovers& leftovers,
                                                Use use) {
  constexpr Piece terms = pieces[piece];
  int64_t bytes = leftovers.bytes;
  for (; first < end; first += panelVectors) {
    const Group values = Group::at(input + first * sizeof(Floats)), x = values * toArgument;
    if constexpr (piece < lastPiece) FLATLENS_UNROLLED for (int k = 0; k < panelVectors; ++k) {
        const uint32_t chosen = leftovers.chosen[first + k] = laneBits(magnitudes(x[k]) >= terms.end);
        storeWords(leftovers.values + bytes, asBits(gatheredLanes(values[k], chosen)), lanes);
        bytes += sizeof(float) * __builtin_popcountll(chosen);
      }
    const Group t = Group::of([&](int k) FLATLENS_INLINED {
      return piece == 0 ? x[k] * x[k] : piece == 1 ? magnitudes(x[k]) - 1 : 1 / (x[k] * x[k]);
    });
    Group above = t * terms.numerator[0], below = t * terms.denominator[0];
    FLATLENS_UNROLLED for (int i = 1; i < terms.denominatorTerms; ++i) {
      if (i + 1 < terms.numeratorTerms) above = (above + terms.numerator[i]) * t;
      below = (below + terms.denominator[i]) * t;
    }
    const Group quotients = (above + terms.numerator[terms.numeratorTerms - 1]) / (below + 1.0F);
    FLATLENS_UNROLLED for (int k = 0; k < panelVectors; ++k) use(first + k, values[k], quotients[k]);
  }
  leftovers.bytes = bytes;
}

template <int piece>
[[gnu::noinline]] void geluNearZero(const uint8_t* input, uint8_t* output, int64_t vectors, Leftovers& leftovers) {
  forQuotients<piece>(input, 0, vectors, leftovers, [&](int64_t v, Floats value, Floats quotient) FLATLENS_INLINED {
    constexpr float nearErfOfOne = 8.4506291151e-01F;
    const Floats x = value * toArgument, scaled = x * quotient;
    const Floats complement = piece == 0 ? (x < 0.25F ? 1 - (x + scaled) : 0.5F - (scaled + (x - 0.5F)))
                                         : (x < 0 ? 1 + (nearErfOfOne + quotient) : (1 - nearErfOfOne) - quotient);
    storeWords(output + v * sizeof(Floats), asBits(0.5F * value * complement), lanes);
  });
}

/// In place, for whole groups of them.
[[gnu::noinline]] inline void raiseAll(uint8_t* exponents, int64_t vectors) {
  Exponentials::Questions questions;
  Exponentials exponentials(questions);
  for (int64_t v = 0; v < vectors; v += panelVectors, exponents += sizeof(Group))
    exponentials.store(exponents, Group::at(exponents));
  exponentials.finish();
}

template <int piece>
[[gnu::noinline]] void geluInTail(const uint8_t* input, uint8_t* output, int64_t vectors, Leftovers& leftovers) {
  Floats factors[Exponentials::mostVectors];
  for (int64_t first = 0; first < vectors; first += Exponentials::mostVectors / 2) {
    const int64_t end = smaller(first + Exponentials::mostVectors / 2, vectors);
    forQuotients<piece>(input, first, end, leftovers, [&](int64_t v, Floats value, Floats quotient) FLATLENS_INLINED {
      // The square of the leading bits is exact, and the second factor makes up for the rest.
      const Floats magnitude = magnitudes(value * toArgument), leading = asFloats(asBits(magnitude) & ~0x1FFF);
      const Ints counts = (magnitude >= pieces[piece - 1].end) & (magnitude < pieces[piece].end);
      factors[2 * (v - first)] = counts ? -leading * leading - 0.5625F : splat(-200.0F);
      factors[2 * (v - first) + 1] = counts ? (leading - magnitude) * (leading + magnitude) + quotient : Floats{};
    });
    raiseAll(reinterpret_cast<uint8_t*>(factors), 2 * (end - first));
    for (int64_t v = first; v < end; ++v) {
      const auto value = load<Floats>(input + v * sizeof(Floats));
      const Floats tail = factors[2 * (v - first)] * factors[2 * (v - first) + 1] / magnitudes(value * toArgument);
      storeWords(output + v * sizeof(Floats), asBits(0.5F * value * (value > 0 ? 2 - tail : tail)), lanes);
    }
  }
}

/// For values in this piece or beyond, padded to whole groups. Most are small, so all lanes take this piece's formula,
/// and the few others are set aside for the next.
template <int piece>
[[gnu::noinline]] void geluFromPiece(const uint8_t* input, uint8_t* output, int64_t bytes) {
  const int64_t vectors = (bytes / 4 + lanes - 1) / lanes;
  Leftovers leftovers;
  if constexpr (piece < firstTail)
    geluNearZero<piece>(input, output, vectors, leftovers);
  else
    geluInTail<piece>(input, output, vectors, leftovers);
  if constexpr (piece < lastPiece) {
    if (leftovers.bytes == 0) return;
    __builtin_memset(leftovers.values + leftovers.bytes, 0, sizeof(Group));
    geluFromPiece<piece + 1>(leftovers.values, leftovers.values, leftovers.bytes);
    const uint8_t* next = leftovers.values;
    FLATLENS_UNROLLED for (int64_t v = 0; v < vectors; ++v, output += sizeof(Floats)) {
      const uint32_t chosen = leftovers.chosen[v];
      storeWords(output, asBits(scatteredLanes(load<Floats>(next), chosen, load<Floats>(output))), lanes);
      next += sizeof(float) * __builtin_popcountll(chosen);
    }
  }
}

inline void geluOfFloats(const uint8_t* input, uint8_t* output, int64_t length) {
  constexpr int64_t stretch = stretchVectors * sizeof(Floats);
  const int64_t rest = 4 * (length % groupLanes), whole = 4 * length - rest;
  for (int64_t at = 0; at < whole; at += stretch)
    geluFromPiece<0>(input + at, output + at, smaller(whole - at, stretch));
  if (rest == 0) return;
  uint8_t last[sizeof(Group)] = {};
  __builtin_memcpy(last, input + whole, rest);
  geluFromPiece<0>(last, last, rest);
  __builtin_memcpy(output + whole, last, rest);
}

}  // namespace
}  // namespace flatlens::simd

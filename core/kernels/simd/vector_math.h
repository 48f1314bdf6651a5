#pragma once

// Arithmetic on top of a target's vector layer; see all_routines.h.

#include "core/kernels/simd/routines.h"

// Loops over registers must be unrolled, or the compiler keeps the arrays in memory.
#define FLATLENS_UNROLLED _Pragma("GCC unroll 8")
// For lambdas, which take no attribute in brackets.
#define FLATLENS_INLINED __attribute__((always_inline))

namespace flatlens::simd {
namespace {

using Unsigneds = uint32_t __attribute__((vector_size(4 * lanes)));

template <typename T>
[[gnu::always_inline]] inline T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

inline Ints splat(int32_t value) { return value - Ints{}; }
inline Floats splat(float value) { return value - Floats{}; }
inline Floats asFloats(Ints bits) { return reinterpret_cast<Floats>(bits); }
inline Ints asBits(Floats value) { return reinterpret_cast<Ints>(value); }
inline Floats magnitudes(Floats value) { return asFloats(asBits(value) & INT32_MAX); }
inline Floats toFloats(Ints value) { return __builtin_convertvector(value, Floats); }
inline Ints truncated(Floats value) { return __builtin_convertvector(value, Ints); }

inline bool anyLane(Ints mask) { return laneBits(mask) != 0; }

[[gnu::always_inline]] inline Ints laneNumbers() {
  constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load<Ints>(numbers);
}

/// Lane i of the result is lane `pick(i)` of the two in a row.
template <int (*pick)(int), int... done>
[[gnu::always_inline]] inline Ints shuffled(Ints a, Ints b) {
  if constexpr (sizeof...(done) == lanes)
    return __builtin_shufflevector(a, b, pick(done)...);
  else
    return shuffled<pick, done..., sizeof...(done)>(a, b);
}

// Processors move words cheaply within a group of four, and whole groups.
template <int half>
constexpr int zipWithinGroups(int i) {
  return i / 4 * 4 + 2 * half + i % 4 / 2 + i % 2 * lanes;
}
template <int odd>
constexpr int everyOtherGroup(int i) {
  return i / 4 * 8 + 4 * odd + i % 4;
}

/// Lane i of the result combines the lanes of vector i. Each round halves the lanes that a vector has.
template <typename Combine>
[[gnu::always_inline]] inline Ints foldEach(Ints (&vectors)[lanes], Combine combine) {
  const auto zip = [&](Ints a, Ints b) FLATLENS_INLINED {
    return combine(shuffled<zipWithinGroups<0>>(a, b), shuffled<zipWithinGroups<1>>(a, b));
  };
  FLATLENS_UNROLLED for (int i = 0; i < lanes; i += 4) vectors[i / 4] =
      zip(zip(vectors[i], vectors[i + 2]), zip(vectors[i + 1], vectors[i + 3]));
  FLATLENS_UNROLLED for (int left = lanes / 4; left > 1; left /= 2) FLATLENS_UNROLLED for (int i = 0; i < left; i += 2)
      vectors[i / 2] = combine(shuffled<everyOtherGroup<0>>(vectors[i], vectors[i + 1]),
                               shuffled<everyOtherGroup<1>>(vectors[i], vectors[i + 1]));
  return vectors[0];
}

/// Calls `step` with the start and the count of each vector. It is compiled once more for the last, if that is not
/// full.
template <typename Step>
[[gnu::always_inline]] inline void forVectors(int64_t length, Step step) {
  int64_t at = 0;
  for (; at + lanes <= length; at += lanes) step(at, lanes);
  if (at < length) step(at, length - at);
}

/// Transposes.
[[gnu::always_inline]] inline void turn(Ints (&tile)[lanes]) {
  const auto round = [&](auto result) FLATLENS_INLINED {
    Ints next[lanes];
    _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) next[i] = result(i);
    _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) tile[i] = next[i];
  };
  FLATLENS_UNROLLED for (int done = 1; done < 4; done *= 2) round([&](int i) FLATLENS_INLINED {
    const Ints a = tile[i / 4 * 4 + i % 4 / 2], b = tile[i / 4 * 4 + i % 4 / 2 + 2];
    return i % 2 == 0 ? shuffled<zipWithinGroups<0>>(a, b) : shuffled<zipWithinGroups<1>>(a, b);
  });
  FLATLENS_UNROLLED for (int done = 4; done < lanes; done *= 2) round([&](int i) FLATLENS_INLINED {
    const Ints a = tile[i / 4 * 8 % lanes + i % 4], b = tile[(i / 4 * 8 + 4) % lanes + i % 4];
    return i < lanes / 2 ? shuffled<everyOtherGroup<0>>(a, b) : shuffled<everyOtherGroup<1>>(a, b);
  });
}

/// Gives `take` one word of each of up to `lanes` rows at a time, in order.
template <typename Take>
[[gnu::always_inline]] inline void walkRows(const uint8_t* first, int64_t rows, int64_t words, int64_t rowWords,
                                            Take take) {
  // Memory is twice as fast when asked for in order, so whole rows are fetched ahead as one stretch.
  const bool isOneStretch = words == rowWords;
  const int64_t aheadStep = isOneStretch ? 4 * lanes : 4 * rowWords;
  for (int64_t at = 0; at < words; at += lanes) {
    Ints tile[lanes];
    const uint8_t* row = first + 4 * at;
    const uint8_t* ahead = first + 4 * lanes * rowWords + 4 * at * (isOneStretch ? lanes : 1);
    _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) {
      tile[i] = loadWords(row, words - at);
      if (i * lanes % 16 == 0) __builtin_prefetch(ahead);
      ahead += aheadStep;
      if (i + 1 < rows) row += 4 * rowWords;
      // Otherwise the compiler keeps a pointer for each row, in memory.
      asm("" : "+r"(row), "+r"(ahead));
    }
    turn(tile);
    _Pragma("GCC unroll 16") for (int i = 0; i < lanes; ++i) if (at + i < words) take(tile[i]);
  }
}

/// As std::max and std::min: a NaN in `a` stays, one in `b` is passed over.
template <typename T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}
template <typename T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

/// Bytes as the numbers they hold. `signBit` is 128 for int8 and 0 for uint8.
inline Ints loadNumbers(const uint8_t* from, int64_t count, int32_t signBit) {
  return (loadBytes(from, count) ^ signBit) - signBit;
}
inline int32_t signBitOf(Element element) { return element == Element::Int8 ? 128 : 0; }

/// With ties to even, and limited far outside the range of a byte. A sum with 1.5 * 2^23 has no fraction.
[[gnu::always_inline]] inline Ints nearestWhole(Floats value) {
  return asBits(smaller(larger(value, splat(-1024.0F)), splat(1024.0F)) + 0x1.8p23F) - asBits(splat(0x1.8p23F));
}

/// `multiplyQuantized` in each lane.
struct Multipliers {
  [[gnu::always_inline]] explicit Multipliers(const int32_t* parameters)
      : mantissa(load<Ints>(parameters + Mantissa * lanes)),
        left(load<Ints>(parameters + LeftShift * lanes)),
        right(load<Unsigneds>(parameters + RightShift * lanes)) {}
  [[gnu::always_inline]] explicit Multipliers(Scale scale)
      : mantissa(splat(scale.mantissa)),
        left(splat(scale.left)),
        right(reinterpret_cast<Unsigneds>(splat(scale.right))) {}

  /// Rounding the magnitude, without a sign, sends ties away from zero and cannot overflow.
  [[gnu::always_inline]] Ints operator()(Ints value) const {
    const Ints high = highProducts(value << left, mantissa);
    const auto magnitude =
        reinterpret_cast<Ints>((reinterpret_cast<Unsigneds>(high < 0 ? -high : high) + half) >> right);
    return high < 0 ? -magnitude : magnitude;
  }

  [[gnu::always_inline]] Ints once(Ints value) const {
    return (upperProducts(value, mantissa) + reinterpret_cast<Ints>(half >> 1)) >> reinterpret_cast<Ints>(right - 1);
  }

  [[gnu::always_inline]] Ints inFloat32(Ints value) const { return nearestWhole(toFloats(value) * asFloats(mantissa)); }

  Ints mantissa;
  Ints left;
  Unsigneds right;
  Unsigneds half = (Unsigneds{} + 1) << right >> 1;
};

/// Turns sums into the bytes of results, four vectors at a time.
class ByteFinish {
 public:
  [[gnu::always_inline]] explicit ByteFinish(const Finish& finish)
      : less_(finish.max > 127 ? 128 : 0),
        zero_(finish.zero - less_),
        min_(static_cast<int8_t>(finish.min - less_) - Signed{}),
        max_(static_cast<int8_t>(finish.max - less_) - Signed{}),
        scaling_(finish.scaling),
        rectified_(finish.rectified) {}

  /// Calls `use` with what makes a vector's parameters into a function from its sums to what is to be packed.
  template <typename Use>
  [[gnu::always_inline]] void withScale(Use use) const {
    const int32_t zero = zero_;
    const auto by = [zero](auto scaled) {
      return [=](const int32_t* parameters) FLATLENS_INLINED {
        return [=, scale = Multipliers(parameters)](Ints sum) FLATLENS_INLINED { return scaled(scale, sum) + zero; };
      };
    };
    if (scaling_ == Scaling::Float32)
      return use(by([](const Multipliers& scale, Ints x) { return scale.inFloat32(x); }));
    if (scaling_ == Scaling::Once) return use(by([](const Multipliers& scale, Ints x) { return scale.once(x); }));
    if (!rectified_) return use(by([](const Multipliers& scale, Ints x) { return nearBytes(scale(x)); }));
    // Exact where the product is positive, and not above the zero point elsewhere.
    use([zero](const int32_t* parameters) FLATLENS_INLINED {
      const Ints mantissa = load<Ints>(parameters + Mantissa * lanes);
      const Ints shift = load<Ints>(parameters + RightShift * lanes) - 1, nudge = splat(2 * zero + 1) << (shift - 1);
      return [=](Ints sum) FLATLENS_INLINED { return (halvedProducts(sum, mantissa) + nudge) >> shift; };
    });
  }

  /// For a result that lacks its zero point, and may be of any size.
  [[gnu::always_inline]] Ints unpacked(Ints value) const { return nearBytes(value) + zero_; }

  [[gnu::always_inline]] Ints clamped(Ints packed) const {
    return reinterpret_cast<Ints>(smaller(larger(reinterpret_cast<Signed>(packed), min_), max_) ^
                                  static_cast<int8_t>(less_));
  }

 private:
  using Signed = int8_t __attribute__((vector_size(4 * lanes)));

  /// It leaves room for the zero point.
  [[gnu::always_inline]] static Ints nearBytes(Ints value) { return smaller(larger(value, splat(-1024)), splat(1024)); }

  int32_t less_;  ///< unsigned bytes are saturated as signed ones that are 128 less
  int32_t zero_;
  Signed min_, max_;
  Scaling scaling_;
  bool rectified_;
};

[[gnu::always_inline]] inline Floats clamped(Floats value, const Finish& finish) {
  return smaller(larger(value, splat(finish.realMin)), splat(finish.realMax));
}

[[gnu::always_inline]] inline void storeClamped(uint8_t* to, Floats value, const Finish& finish, int64_t count) {
  storeWords(to, asBits(clamped(value, finish)), count);
}

[[gnu::always_inline]] inline void storeClamped(uint8_t* to, Ints value, const Finish& finish, int64_t count) {
  storeBytes(to, smaller(larger(value, splat(finish.min - finish.zero)), splat(finish.max - finish.zero)) + finish.zero,
             count);
}

}  // namespace
}  // namespace flatlens::simd

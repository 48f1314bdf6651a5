#pragma once

#include <bit>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/kernels/requantize.h"
#include "core/kernels/simd/routines.h"
#include "core/tensor/array.h"

// What the fast kernels share; docs/internals/fast-kernels.md has their design.
namespace flatlens::simd {

/// Those that this CPU can run, best first: "avx512", "avx2", "dotprod", "portable".
std::vector<std::string_view> instructionSets();

/// The one that kernels are prepared for: that named by the environment variable FLATLENS_SIMD, or else the best.
std::string_view instructionSet();

/// Fails for a set that this CPU cannot run.
const Routines& routinesFor(std::string_view instructionSet);

}  // namespace flatlens::simd

namespace flatlens::fast {

inline std::optional<simd::Element> simdElement(ElementType type) {
  switch (type) {
    case ElementType::Float32: return simd::Element::Float;
    case ElementType::Int8: return simd::Element::Int8;
    case ElementType::UInt8: return simd::Element::UInt8;
    default: return std::nullopt;
  }
}

/// Runs `work` over [0, count) on all threads, or on this one when its `steps`, each about one vector instruction,
/// take less time than waking the others.
template <typename Work>
void spread(ThreadPool& threads, int64_t count, int64_t steps, const Work& work) {
  constexpr int64_t stepsWorthSharing = 12'000;
  if (threads.threadCount() == 1 || steps < stepsWorthSharing)
    work(0, count);
  else
    threads.forRanges(count, std::cref(work));
}

/// None for a multiplier that the vector code cannot apply.
/// Without a shift, rounding twice is rounding once.
inline bool foldsShift(const Multiplier& multiplier) {
  return multiplier.rounding == Rounding::Once && multiplier.mantissa != 0 &&
         (multiplier.shift == 0 || (multiplier.shift == -1 && multiplier.mantissa % 2 == 0));
}

inline std::optional<simd::Scaling> simdScaling(const Multiplier& multiplier) {
  if (multiplier.rounding == Rounding::Twice || foldsShift(multiplier)) return simd::Scaling::Twice;
  if (multiplier.rounding == Rounding::Float32) return simd::Scaling::Float32;
  if (multiplier.rounding == Rounding::Once && multiplier.shift <= -2) return simd::Scaling::Once;
  return std::nullopt;
}

inline simd::Scale simdScale(const Multiplier& multiplier, int32_t headroom = 0) {
  if (multiplier.rounding == Rounding::Float32)
    return {std::bit_cast<int32_t>(static_cast<float>(multiplier.real)), 0, 0};
  if (foldsShift(multiplier)) return {multiplier.mantissa >> -multiplier.shift, headroom, 0};
  return {multiplier.mantissa, std::max(multiplier.shift, 0) + headroom, std::max(-multiplier.shift, 0)};
}

/// NaN if an element is.
inline float boundOfFloats(const Array& floats, const simd::Routines& routines) {
  const std::optional<float> known = floats.magnitudeBound();
  return known ? *known : routines.largestMagnitude(floats.bytes().data(), floats.size());
}

inline int64_t divideUp(int64_t size, int64_t piece) { return (size + piece - 1) / piece; }

}  // namespace flatlens::fast

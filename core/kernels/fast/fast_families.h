#pragma once

#include <optional>

#include "core/kernels/fast/simd/routines.h"
#include "core/kernels/kernel.h"

namespace flatlens::fast {

// Each gives an empty function for a case that it leaves to the reference kernel.
Evaluate prepareArgExtreme(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareBinary(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareRelu(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareQuantize(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareLayer(const KernelSetup& setup, const simd::Routines& routines);
Evaluate preparePool(const KernelSetup& setup, const simd::Routines& routines);
Evaluate prepareResize(const KernelSetup& setup, const simd::Routines& routines);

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
  constexpr int64_t stepsWorthSharing = 100'000;
  if (threads.threadCount() == 1 || steps < stepsWorthSharing)
    work(0, count);
  else
    threads.forRanges(count, std::cref(work));
}

inline int64_t divideUp(int64_t size, int64_t piece) { return (size + piece - 1) / piece; }

}  // namespace flatlens::fast

#pragma once

#include "core/ops/kernel_call.h"

// Bilinear resizing, for the kernels that differ in where they sample and how they round.
namespace flatlens {

/// Between two positions of the input. `weight` is that of `high`; at an edge it may be outside [0, 1].
template <typename Weight>
struct Blend {
  int32_t low;
  int32_t high;
  Weight weight;
};

struct ResizeAxis {
  /// `axis` is 1 for rows and 2 for columns.
  ResizeAxis(const KernelSetup& setup, int axis);

  float scale() const { return static_cast<float>(inputSpan) / static_cast<float>(outputSpan); }
  int32_t inside(double position) const { return static_cast<int32_t>(std::clamp<double>(position, 0, input - 1)); }

  int32_t input;
  int32_t output;
  bool alignCorners;
  bool halfPixel;
  int64_t inputSpan;
  int64_t outputSpan;
};

struct FixedBlending {
  std::vector<Blend<int32_t>> (*blends)(const KernelSetup&, int axis);
  int weightBits;
  bool tiesUpward;  ///< otherwise away from zero
};

Evaluate blendInFixedPoint(const KernelSetup& setup, const FixedBlending& blending);

namespace fast {
/// Null blends in float.
Evaluate blend(const KernelSetup& setup, const simd::Routines& routines, const FixedBlending* blending);
}  // namespace fast

}  // namespace flatlens

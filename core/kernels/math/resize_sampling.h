#pragma once

#include <vector>

#include "core/kernels/kernel_call.h"

// Where each row and column of a resized image comes from.
namespace flatlens {

/// Between two positions of the input. `weight` is that of `high`; at an edge it may be outside [0, 1].
template <typename Weight>
struct Blend {
  int32_t low;
  int32_t high;
  Weight weight;
};

inline constexpr int32_t fixedBlendOne = 1 << 10;

/// `axis` is 1 for rows and 2 for columns. Signed images blend in fixed point, the others in float.
std::vector<Blend<float>> floatBlends(const KernelSetup& setup, int axis);
std::vector<Blend<int32_t>> fixedBlends(const KernelSetup& setup, int axis);
std::vector<int32_t> nearestPositions(const KernelSetup& setup, int axis);

}  // namespace flatlens

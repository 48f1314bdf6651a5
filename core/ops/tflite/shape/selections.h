#pragma once

#include "core/kernels/strided_view.h"
#include "core/ops/op_spec.h"

// Which elements an operator takes, or where it puts them. Its rule and its kernel both ask here.
namespace flatlens {

/// An array stretched to a shape that it broadcasts to.
StridedView broadcastView(const Shape& input, const Shape& stretched);

/// The kernel whose output is that view of the first input.
Evaluate takingView(StridedView view);

/// The stored value that stands for zero in the output.
Array storedZero(const KernelSetup& setup);

Shape withAxis(Shape shape, int64_t axis, int32_t size);

/// From an input that holds a pair for each of `axes` axes, none negative.
std::vector<AxisPadding> edgePaddings(const OpContext& c, int input, int axes);
/// For BATCH_TO_SPACE_ND's crops and SPACE_TO_BATCH_ND's paddings, which leave out the batch and the depth.
std::vector<AxisPadding> spatialPaddings(const OpContext& c);
/// The gaps that spread elements `dilations` apart.
std::vector<AxisPadding> dilationPaddings(const std::vector<int64_t>& dilations);
std::vector<AxisPadding> stablehloPaddings(const OpContext& c);

struct SlidingWindow {
  StridedView starts;   ///< the first element of each window
  StridedView members;  ///< one window's elements, from its first
};

/// Each list has a number for each axis.
SlidingWindow slidingWindow(const Shape& input, const std::vector<int64_t>& sizes, const std::vector<int64_t>& strides,
                            const std::vector<int64_t>& dilations);

/// STABLEHLO_REDUCE_WINDOW dilates and pads its input, and slides over the result.
struct PaddedWindow {
  std::vector<AxisPadding> paddings;
  SlidingWindow window;
};

PaddedWindow stablehloWindow(const OpContext& c);

}  // namespace flatlens

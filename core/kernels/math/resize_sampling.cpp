#include "core/kernels/math/resize_sampling.h"

#include <algorithm>
#include <cmath>

namespace flatlens {
namespace {

struct ResizeAxis {
  ResizeAxis(const KernelSetup& setup, int axis)
      : input(setup.shape(0)[axis]),
        // An empty image may have any height and width, and needs no table.
        output(elementCount(setup.outputShape()) > 0 ? setup.outputShape()[axis] : 0),
        alignCorners(setup.options().flag("align_corners")),
        halfPixel(setup.options().flag("half_pixel_centers")),
        inputSpan(alignCorners && output > 1 ? input - 1 : input),
        outputSpan(alignCorners && output > 1 ? output - 1 : std::max(output, 1)) {}

  float scale() const { return static_cast<float>(inputSpan) / static_cast<float>(outputSpan); }
  int32_t inside(double position) const { return static_cast<int32_t>(std::clamp<double>(position, 0, input - 1)); }

  int32_t input;
  int32_t output;
  bool alignCorners;
  bool halfPixel;
  int64_t inputSpan;
  int64_t outputSpan;
};

}  // namespace

std::vector<Blend<float>> floatBlends(const KernelSetup& setup, int axis) {
  const ResizeAxis resize(setup, axis);
  std::vector<Blend<float>> blends;
  for (int32_t i = 0; i < resize.output; ++i) {
    const float at = resize.halfPixel ? std::fma(i + 0.5F, resize.scale(), -0.5F) : i * resize.scale();
    const int32_t low = resize.inside(std::floor(at));
    blends.push_back({low, resize.inside(std::ceil(at)), at - low});
  }
  return blends;
}

std::vector<Blend<int32_t>> fixedBlends(const KernelSetup& setup, int axis) {
  const ResizeAxis resize(setup, axis);
  const int64_t scale = (fixedBlendOne * resize.inputSpan + resize.outputSpan / 2) / resize.outputSpan;
  std::vector<Blend<int32_t>> blends;
  for (int32_t i = 0; i < resize.output; ++i) {
    const int64_t at = i * scale + (resize.halfPixel ? scale / 2 - fixedBlendOne / 2 : 0);
    const int64_t below = at / fixedBlendOne;
    const int64_t above = (at + fixedBlendOne - 1) / fixedBlendOne;
    const int32_t low = resize.inside(below);
    const int32_t high = resize.inside(above);
    // Between a pixel and itself any weight gives that pixel.
    blends.push_back({low, high, low == high ? 0 : static_cast<int32_t>(at - int64_t{low} * fixedBlendOne)});
  }
  return blends;
}

std::vector<int32_t> nearestPositions(const KernelSetup& setup, int axis) {
  const ResizeAxis resize(setup, axis);
  std::vector<int32_t> positions;
  for (int32_t i = 0; i < resize.output; ++i) {
    const float at = (i + (resize.halfPixel ? 0.5F : 0.0F)) * resize.scale();
    positions.push_back(resize.inside(resize.alignCorners ? std::round(at) : std::floor(at)));
  }
  return positions;
}

}  // namespace flatlens

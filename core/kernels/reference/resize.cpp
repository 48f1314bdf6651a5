#include <cmath>
#include <cstring>

#include "core/kernels/math/resize_sampling.h"
#include "core/kernels/reference/families.h"

namespace flatlens {
namespace {

/// With the multiply-adds that clang fuses in the reference, which decide ties in UINT8.
template <typename T>
T blendPixels(T topLeft, T bottomLeft, T topRight, T bottomRight, float y, float x) {
  const float left = std::fma(topLeft * (1 - y), 1 - x, bottomLeft * y * (1 - x));
  const float sum = std::fma(bottomRight * y, x, std::fma(topRight * (1 - y), x, left));
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(std::clamp(sum + 0.5F, 0.0F, 255.0F));
  else
    return sum;
}

/// Rounds ties away from zero.
template <typename T>
T blendPixels(T topLeft, T bottomLeft, T topRight, T bottomRight, int32_t y, int32_t x) {
  constexpr int64_t one = fixedBlendOne;
  const int64_t sum = (topLeft * (one - y) + int64_t{bottomLeft} * y) * (one - x) +
                      (topRight * (one - y) + int64_t{bottomRight} * y) * x;
  return static_cast<T>((sum + (sum > 0 ? 1 : -1) * (one * one / 2)) / (one * one));
}

template <typename T, typename Weight>
Evaluate bilinearResizer(std::vector<Blend<Weight>> rows, std::vector<Blend<Weight>> columns) {
  return [rows = std::move(rows), columns = std::move(columns)](KernelCall& call) {
    const Shape& shape = call.shape(0);
    const int64_t channels = shape[3];
    T* out = call.output<T>().data();
    for (int64_t batch = 0; batch < shape[0] && !rows.empty(); ++batch) {
      const T* image = call.input<T>(0).data() + batch * shape[1] * shape[2] * channels;
      for (const Blend<Weight>& row : rows) {
        const T* top = image + row.low * channels * shape[2];
        const T* bottom = image + row.high * channels * shape[2];
        for (const Blend<Weight>& column : columns)
          for (int64_t left = column.low * channels, right = column.high * channels, c = 0; c < channels; ++c)
            *out++ = blendPixels(top[left + c], bottom[left + c], top[right + c], bottom[right + c], row.weight,
                                 column.weight);
      }
    }
  };
}

Evaluate prepareResizeBilinear(const KernelSetup& setup) {
  return dispatch<float, uint8_t, int8_t, int16_t>(setup.type(0), [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
      return bilinearResizer<T>(fixedBlends(setup, 1), fixedBlends(setup, 2));
    else
      return bilinearResizer<T>(floatBlends(setup, 1), floatBlends(setup, 2));
  });
}

Evaluate prepareResizeNearest(const KernelSetup& setup) {
  return [rows = nearestPositions(setup, 1), columns = nearestPositions(setup, 2)](KernelCall& call) {
    const Shape& shape = call.shape(0);
    const int64_t pixelBytes = shape[3] * elementSize(call.type(0));
    const uint8_t* in = call.value(0).bytes().data();
    uint8_t* out = call.outputArray().writableBytes();
    for (int64_t batch = 0; batch < shape[0] && !rows.empty(); ++batch)
      for (const int32_t row : rows)
        for (const int32_t column : columns) {
          std::memcpy(out, in + ((batch * shape[1] + row) * shape[2] + column) * pixelBytes, pixelBytes);
          out += pixelBytes;
        }
  };
}

}  // namespace

std::vector<Kernel> resizeKernels() {
  return {
      {"RESIZE_BILINEAR", "float32, int8, uint8, int16", prepareResizeBilinear},
      {"RESIZE_NEAREST_NEIGHBOR", "any number", prepareResizeNearest},
  };
}

}  // namespace flatlens

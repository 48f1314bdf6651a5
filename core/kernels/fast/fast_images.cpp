#include "core/kernels/fast/fast_families.h"
#include "core/kernels/math/fused_activation.h"
#include "core/kernels/math/resize_sampling.h"
#include "core/ops/window.h"

namespace flatlens::fast {
namespace {

std::vector<simd::BlendStep> blendSteps(const KernelSetup& setup, int axis) {
  std::vector<simd::BlendStep> steps;
  if (setup.type(0) == ElementType::Int8)
    for (const auto& blend : fixedBlends(setup, axis)) steps.push_back({blend.low, blend.high, blend.weight, 0});
  else
    for (const auto& blend : floatBlends(setup, axis)) steps.push_back({blend.low, blend.high, 0, blend.weight});
  return steps;
}

}  // namespace

Evaluate preparePool(const KernelSetup& setup, const simd::Routines& routines) {
  const auto element = simdElement(setup.type(0));
  const Window window = poolWindow(setup);
  const WindowAxis& width = window.width;
  // Sums of bytes must stay exact as floats.
  constexpr int64_t mostTaps = 1 << 16;
  if (!element || window.taps() > mostTaps) return {};
  simd::PoolJob shared{.element = *element,
                       .average = setup.op().type() == "AVERAGE_POOL_2D",
                       .width = width.input,
                       .channels = window.inputChannels,
                       .filter = width.filter,
                       .stride = width.stride,
                       .padding = width.padding,
                       .outputWidth = width.output};
  const Activation activation = fusedActivation(setup.options());
  if (element == simd::Element::Float) {
    const Clamp<float> clamp = floatClamp(activation);
    shared.finish = {.realMin = clamp.min, .realMax = clamp.max};
  } else {
    const Clamp<int32_t> clamp = quantizedClamp(activation, setup.outputType(), setup.outputQuantization());
    shared.finish = {.min = clamp.min, .max = clamp.max};
  }
  return [window, shared, &routines](KernelCall& call) {
    const WindowAxis& height = window.height;
    const int64_t pixelBytes = shared.channels * elementSize(call.type(0));
    const uint8_t* input = call.value(0).bytes().data();
    uint8_t* output = call.outputArray().writableBytes();
    const int64_t steps = window.outputPixels() * window.taps() * divideUp(shared.channels, routines.lanes);
    spread(call.threads(), int64_t{window.batches} * height.output, steps, [&](int64_t begin, int64_t end) {
      simd::PoolJob job = shared;
      for (int64_t line = begin; line < end; ++line) {
        const int64_t origin = height.origin(line % height.output);
        const int64_t top = std::max<int64_t>(origin, 0);
        job.rows = std::min<int64_t>(origin + height.filter, height.input) - top;
        job.input = input + (line / height.output * height.input + top) * job.width * pixelBytes;
        job.output = output + line * job.outputWidth * pixelBytes;
        routines.pool(job);
      }
    });
  };
}

Evaluate prepareResize(const KernelSetup& setup, const simd::Routines& routines) {
  const auto element = simdElement(setup.type(0));
  if (!element) return {};
  return
      [element = *element, rows = blendSteps(setup, 1), columns = blendSteps(setup, 2), &routines](KernelCall& call) {
        const Shape& shape = call.shape(0);
        const int64_t pixelBytes = shape[3] * elementSize(call.type(0));
        const uint8_t* input = call.value(0).bytes().data();
        Array& output = call.outputArray();
        spread(call.threads(), shape[0] * std::ssize(rows), output.size(), [&](int64_t begin, int64_t end) {
          for (int64_t line = begin; line < end; ++line)
            routines.resize({element, input + line / std::ssize(rows) * shape[1] * shape[2] * pixelBytes, shape[2],
                             shape[3], std::ssize(columns), rows[line % rows.size()], columns.data(),
                             output.writableBytes() + line * columns.size() * pixelBytes});
        });
      };
}

}  // namespace flatlens::fast

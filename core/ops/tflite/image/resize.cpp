#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/catalog.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/image/blending.h"

namespace flatlens {
namespace {

OutputTypes resizeImageRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 4);
  if (elementCount(c.shape(1)) != 2) fail("its size must be two numbers but has the shape {}", shapeText(c.shape(1)));
  require(input[1] > 0 && input[2] > 0, "its input has no pixels");
  const std::vector<int64_t> size = c.integers(1);
  require(size[0] > 0 && size[1] > 0, "its size is {}x{}, which must be positive", size[0], size[1]);
  return {{c.type(0), {input[0], toDimension(size[0]), toDimension(size[1]), input[3]}}};
}

OutputTypes resizeBilinearRule(const OpContext& c) {
  require(!c.options().flag("align_corners") || !c.options().flag("half_pixel_centers"),
          "align_corners and half_pixel_centers cannot both be set");
  return resizeImageRule(c);
}

constexpr int32_t fixedBlendOne = 1 << 10;

/// Signed images blend in fixed point, the others in float.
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

template <typename T, typename Weight, typename BlendPixels>
Evaluate bilinearResizer(std::vector<Blend<Weight>> rows, std::vector<Blend<Weight>> columns, BlendPixels blendPixels) {
  return [blendPixels, rows = std::move(rows), columns = std::move(columns)](KernelCall& call) {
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

constexpr FixedBlending signedBlending{fixedBlends, 10, false};

Evaluate prepareResizeBilinear(const KernelSetup& setup) {
  if (setup.type(0) == ElementType::Int8 || setup.type(0) == ElementType::Int16)
    return blendInFixedPoint(setup, signedBlending);
  return dispatch<float, uint8_t>(setup.type(0), [&]<typename T>() {
    return bilinearResizer<T>(floatBlends(setup, 1), floatBlends(setup, 2),
                              [](auto... operands) { return blendPixels(operands...); });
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

std::vector<simd::BlendStep> blendSteps(const KernelSetup& setup, int axis, const FixedBlending* blending) {
  std::vector<simd::BlendStep> steps;
  if (blending)
    for (const auto& blend : blending->blends(setup, axis)) steps.push_back({blend.low, blend.high, blend.weight, 0});
  else
    for (const auto& blend : floatBlends(setup, axis)) steps.push_back({blend.low, blend.high, 0, blend.weight});
  return steps;
}

Evaluate prepareFastBilinear(const KernelSetup& setup, const simd::Routines& routines) {
  return fast::blend(setup, routines, setup.type(0) == ElementType::Int8 ? &signedBlending : nullptr);
}

void scaleTargetSize(Resizing& r) {
  std::optional<std::vector<int64_t>> size = r.integers(1);
  if (r.batch || !size || size->size() != 2 || !r.hasInput(0) || r.shape(0).size() != 4) return;
  if (const auto known = r.knownResolution(Shape(size->begin(), size->end())))
    return r.setIntegers(1, {known->begin(), known->end()});
  for (size_t axis = 0; axis < 2 && r.isResized(0); ++axis) {
    const int64_t former = r.formerShape(0)[axis + 1];
    const int64_t now = r.shape(0)[axis + 1];
    int64_t& target = (*size)[axis];
    if (former > 0 && target * now % former == 0)
      target = target * now / former;
    else if (former > 1 && (target - 1) * (now - 1) % (former - 1) == 0)
      target = (target - 1) * (now - 1) / (former - 1) + 1;
    else
      fail("it scaled {} to {}, which gives no whole number for {}", former, target, now);
  }
  r.setIntegers(1, *size);
}

const Family imageResizers([](Catalog& ops) {
  using enum ElementType;
  ops.add("RESIZE_BILINEAR", Category::Shape, {"input", "size"}, "ResizeBilinearOptions",
          "Resizes an image by blending the four nearest pixels.")
      .computes(resizeBilinearRule, {Float32 | quantizedTypes, prepareResizeBilinear})
      .fast(prepareFastBilinear)
      .resizes(scaleTargetSize)
      .has(Trait::KeepsScale)
      .has(Trait::ScalesByChannel)
      .versions(
          {"1.7", since("1.14", takes<Int8>), since("2.2", isSet<"half_pixel_centers">), since("2.5", takes<Int16>)});
  ops.add("RESIZE_NEAREST_NEIGHBOR", Category::Shape, {"input", "size"}, "ResizeNearestNeighborOptions",
          "Resizes an image by copying the nearest pixel.")
      .computes(resizeImageRule, {realTypes | complexTypes, prepareResizeNearest})
      .resizes(scaleTargetSize)
      .has(Trait::KeepsScale)
      .has(Trait::ScalesByChannel)
      .versions({"1.13.1", since("1.14", takes<Int8>),
                 since("2.3", anyOf<isSet<"half_pixel_centers">, isSet<"align_corners">>), since("2.4", takes<Int16>)});
});

}  // namespace

ResizeAxis::ResizeAxis(const KernelSetup& setup, int axis)
    : input(setup.shape(0)[axis]),
      // An empty image may have any height and width, and needs no table.
      output(elementCount(setup.outputShape()) > 0 ? setup.outputShape()[axis] : 0),
      alignCorners(setup.options().flag("align_corners")),
      halfPixel(setup.options().flag("half_pixel_centers")),
      inputSpan(alignCorners && output > 1 ? input - 1 : input),
      outputSpan(alignCorners && output > 1 ? output - 1 : std::max(output, 1)) {}

Evaluate blendInFixedPoint(const KernelSetup& setup, const FixedBlending& blending) {
  const auto blend = [blending](int64_t topLeft, int64_t bottomLeft, int64_t topRight, int64_t bottomRight, int32_t y,
                                int32_t x) {
    const int64_t one = 1 << blending.weightBits;
    const int64_t sum =
        (topLeft * (one - y) + bottomLeft * y) * (one - x) + (topRight * (one - y) + bottomRight * y) * x;
    return shiftWithTiesUpward(sum - (sum < 0 && !blending.tiesUpward ? 1 : 0), 2 * blending.weightBits);
  };
  return dispatch<int8_t, uint8_t, int16_t>(setup.type(0), [&]<typename T>() {
    return bilinearResizer<T>(blending.blends(setup, 1), blending.blends(setup, 2), blend);
  });
}

Evaluate fast::blend(const KernelSetup& setup, const simd::Routines& routines, const FixedBlending* blending) {
  const auto element = fast::simdElement(setup.type(0));
  if (!element) return {};
  return [element = *element, rows = blendSteps(setup, 1, blending), columns = blendSteps(setup, 2, blending),
          fixed = blending ? *blending : FixedBlending{}, &routines](KernelCall& call) {
    const Shape& shape = call.shape(0);
    const int64_t pixelBytes = shape[3] * elementSize(call.type(0));
    const uint8_t* input = call.value(0).bytes().data();
    Array& output = call.outputArray();
    fast::spread(call.threads(), shape[0] * std::ssize(rows), output.size(), [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line)
        routines.resize({element, input + line / std::ssize(rows) * shape[1] * shape[2] * pixelBytes, shape[2],
                         shape[3], std::ssize(columns), rows[line % rows.size()], columns.data(),
                         output.writableBytes() + line * columns.size() * pixelBytes, fixed.weightBits,
                         fixed.tiesUpward});
    });
  };
}

}  // namespace flatlens

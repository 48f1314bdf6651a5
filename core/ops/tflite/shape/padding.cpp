#include <cstring>

#include "core/kernels/moving.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/kernels/strided_view.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/line_kernel.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

OutputTypes padRule(const OpContext& c) {
  if (c.hasInput(2)) {
    expectTypeOf(c, 2, 0);
    expectOneElement(c, 2);
  }
  return {{c.type(0), paddedShape(c.shape(0), edgePaddings(c, 1, c.rank(0)))}};
}

OutputTypes mirrorPadRule(const OpContext& c) {
  const std::string mode = c.options().enumName("mode");
  require(mode == "REFLECT" || mode == "SYMMETRIC", "its mode must be REFLECT or SYMMETRIC");
  const std::vector<AxisPadding> paddings = edgePaddings(c, 1, c.rank(0));
  for (int axis = 0; axis < c.rank(0); ++axis) {
    const int64_t widest = std::max(paddings[axis].before, paddings[axis].after);
    require(widest == 0 || widest <= c.shape(0)[axis] - (mode == "REFLECT" ? 1 : 0),
            "axis {} of size {} is too short to mirror {} elements", axis, c.shape(0)[axis], widest);
  }
  return {{c.type(0), paddedShape(c.shape(0), paddings)}};
}

OutputTypes dilateRule(const OpContext& c) {
  expectTypeOf(c, 2, 0);
  expectOneElement(c, 2);
  return {{c.type(0), paddedShape(c.shape(0), dilationPaddings(integersOfShape(c, 1, {c.rank(0)})))}};
}

OutputTypes padOrCropRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  expectOneElement(c, 1);
  return {{c.type(0), paddedShape(c.shape(0), stablehloPaddings(c))}};
}

/// For an image whose margin is one byte over and over.
LineKernel padByLines(const ArrayType& image, AxisPadding rows, AxisPadding columns, uint8_t margin) {
  const int64_t pixel = image.shape[3] * elementSize(image.element), height = image.shape[1];
  const int64_t left = columns.before * pixel, middle = image.shape[2] * pixel, right = columns.after * pixel;
  const int64_t lineBytes = left + middle + right;
  const auto lines = [=](Lines input, int64_t first, int64_t count, uint8_t* output) {
    for (int64_t y = first - rows.before; count-- > 0; ++y, output += lineBytes) {
      const bool isInside = y >= 0 && y < height;
      std::memset(output, margin, left + (isInside ? 0 : middle));
      if (isInside) std::memcpy(output + left, &input.bytes[(y - input.first) * middle], middle);
      std::memset(output + left + middle, margin, right);
    }
  };
  // Each thread then finds its lines in its own cache.
  const auto whole = [=](KernelCall& call) {
    const Lines input{call.value(0).bytes().span()};
    uint8_t* output = call.outputArray().writableBytes();
    fast::spread(call.threads(), call.outputShape()[1], height * lineBytes / 2,
                 [&](int64_t begin, int64_t end) { lines(input, begin, end - begin, output + begin * lineBytes); });
  };
  return {whole, 1, rows.before, 1, lines};
}

Evaluate preparePad(const KernelSetup& setup) {
  if (setup.hasInput(2) && isInteger(setup.type(2)) && elementSize(setup.type(2)) <= 2)
    require(isQuantizedLikeOutput(setup, 2), "its value differs from its output in scale or zero point");
  const std::vector<AxisPadding> paddings = edgePaddings(setup, 1, setup.rank(0));
  const Array zero = storedZero(setup);
  const Shape& shape = setup.outputShape();
  if (setup.hasInput(2) || shape.size() != 4 || shape[0] != 1 || shape[3] != setup.shape(0)[3] ||
      elementCount(setup.shape(0)) == 0 || !fast::simdElement(zero.type()))
    return [paddings, zero](KernelCall& call) {
      call.setOutput(0, padArray(call.value(0), paddings, call.hasInput(2) ? call.value(2) : zero));
    };
  return padByLines(setup.arrayType(0), paddings[1], paddings[2], *zero.bytes().data());
}

void dilateElements(KernelCall& call) {
  call.setOutput(0, padArray(call.value(0), dilationPaddings(call.integers(1)), call.value(2)));
}

void padOrCrop(KernelCall& call) { call.setOutput(0, padArray(call.value(0), stablehloPaddings(call), call.value(1))); }

/// Puts the input in the middle, then grows what is filled by mirroring it, one axis after another.
void mirrorPad(KernelCall& call) {
  const std::vector<AxisPadding> paddings = edgePaddings(call, 1, call.rank(0));
  const int64_t skipped = call.options().enumName("mode") == "REFLECT" ? 1 : 0;
  Assembly output(call.outputArrayType());
  StridedView filled(call.outputShape());
  for (int axis = 0; axis < call.rank(0); ++axis) filled.narrow(axis, paddings[axis].before, call.shape(0)[axis]);
  output.copy(filled, call.value(0), StridedView(call.shape(0)));
  for (int axis = call.rank(0); axis-- > 0;) {
    const auto part = [&](int64_t begin, int64_t count, int64_t step) {
      return StridedView(filled).narrow(axis, begin, count, step);
    };
    const int64_t size = filled.shape[axis];
    const AxisPadding& padding = paddings[axis];
    output.copyWithin(part(-1, padding.before, -1), part(skipped, padding.before, 1));
    output.copyWithin(part(size, padding.after, 1), part(size - 1 - skipped, padding.after, -1));
    filled.narrow(axis, -padding.before, call.outputShape()[axis]);
  }
  call.setOutput(0, output.finish());
}

const Family paddings([](Catalog& ops) {
  using enum ElementType;
  ops.add("PAD", Category::Shape, {"input", "paddings", maybe("value")}, "PadOptions",
          "Surrounds the input with zeros, or with the zero point when it is quantized.")
      .computes(padRule, {anyType, preparePad})
      .has(Trait::KeepsScale)
      .has(Trait::Pads)
      .has(Trait::ScalesByChannel)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.4", takes<Int16>), since("2.6", hasRankAbove<4>), "2.20",
                 "2.23"});
  ops.add("PADV2", Category::Shape, {"input", "paddings", maybe("value")}, "PadV2Options",
          "Surrounds the input with a value.")
      .computes(padRule, {anyType, preparePad})
      .has(Trait::KeepsScale)
      .has(Trait::Pads)
      .versions({"1.9", since("1.14", takes<Int8>), since("2.4", takes<Int16>), since("2.6", hasRankAbove<4>), "2.20",
                 "2.23"});
  ops.add("MIRROR_PAD", Category::Shape, {"input", "paddings"}, "MirrorPadOptions",
          "Surrounds the input with its mirror image, which repeats the edge when SYMMETRIC.")
      .computes(mirrorPadRule, {anyType, unprepared<mirrorPad>})
      .has(Trait::KeepsScale)
      .versions({"1.13.1", since("2.3", takes<Int8>), since("2.12", takes<Int16>)});
  ops.add("DILATE", Category::Shape, {"input", "dilations", "value"}, "DilateOptions",
          "Moves elements apart and fills the gaps with a value.")
      .computes(dilateRule, {anyType, unprepared<dilateElements>})
      .has(Trait::KeepsScale)
      .versions({"2.15"});
  ops.add("STABLEHLO_PAD", Category::Shape, {"input", "value"}, "StablehloPadOptions",
          "Puts a value around and between the elements; negative edges crop.")
      .computes(padOrCropRule, {anyType, unprepared<padOrCrop>})
      .has(Trait::KeepsScale)
      .versions({"2.16"});
});

}  // namespace

}  // namespace flatlens

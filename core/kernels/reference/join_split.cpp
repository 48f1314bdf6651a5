#include <cmath>

#include "core/kernels/math/affine.h"
#include "core/kernels/math/moving.h"
#include "core/kernels/reference/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

/// Stored values are copied, so they must mean the same in the output. LiteRT refuses the others too.
void requireOneQuantization(const KernelSetup& setup) {
  for (int input = 0; input < setup.inputCount(); ++input)
    if (!isQuantizedLikeOutput(setup, input))
      fail("its {} differs from its output in scale or zero point", setup.spec().inputRole(input));
}

Array rescaledToOutput(const KernelCall& call, int input) {
  const Quantization& out = call.outputQuantization();
  const float scale = call.quantization(input).scale() * (1 / out.scale());
  const float bias = -call.quantization(input).zeroPoint() * scale;
  require(std::isfinite(scale) && std::isfinite(bias), "its output has no usable scale");
  std::array<uint8_t, 256> table;
  for (int stored = 0; stored < 256; ++stored)
    table[stored] = static_cast<uint8_t>(std::clamp(std::round(stored * scale + bias) + out.zeroPoint(), 0.F, 255.F));
  Array result = Array::uninitialized(call.arrayType(input));
  std::ranges::transform(call.input<uint8_t>(input), result.writableBytes(), [&](uint8_t q) { return table[q]; });
  return result;
}

/// Seen as matrices with one row for each index before the axis, the inputs lie side by side in the output.
Evaluate joining(const KernelSetup& setup, bool rescales) {
  const Shape& shape = setup.outputShape();
  const int axis = resolveAxis(setup.options().integer("axis"), static_cast<int>(shape.size()));
  return [rows = axesCount(shape, 0, axis), width = axesCount(shape, axis), rescales](KernelCall& call) {
    Assembly output(call.outputArrayType());
    int64_t column = 0;
    for (int input = 0; input < call.inputCount() && !output.empty(); ++input) {
      const Array part =
          rescales && !isQuantizedLikeOutput(call, input) ? rescaledToOutput(call, input) : call.value(input);
      const Elements source(part);
      const int64_t run = part.size() / rows;
      for (int64_t row = 0; row < rows; ++row) output.copyRun(row * width + column, source, row * run, run);
      column += run;
    }
    call.setOutput(0, output.finish());
  };
}

Evaluate prepareConcatenation(const KernelSetup& setup) {
  if (setup.outputType() == ElementType::Int8) requireOneQuantization(setup);
  return joining(setup, setup.outputType() == ElementType::UInt8);
}

Evaluate preparePack(const KernelSetup& setup) {
  if (isInteger(setup.outputType())) requireOneQuantization(setup);
  return joining(setup, false);
}

void splitAlong(KernelCall& call, int input, int64_t namedAxis) {
  const int axis = resolveAxis(namedAxis, call.rank(input));
  const StridedView whole(call.shape(input));
  int64_t begin = 0;
  for (int output = 0; output < call.outputCount(); ++output) {
    const Shape& shape = call.outputShape(output);
    const int32_t size = shape.size() == whole.shape.size() ? shape[axis] : 1;
    call.setOutput(output, takeView(call.value(input), StridedView(whole).narrow(axis, begin, size), shape));
    begin += size;
  }
}

void splitEvenly(KernelCall& call) { splitAlong(call, 1, call.integer(0)); }
void splitBySizes(KernelCall& call) { splitAlong(call, 0, call.integer(2)); }
void unpackAxis(KernelCall& call) { splitAlong(call, 0, call.options().integer("axis")); }

}  // namespace

std::vector<Kernel> joinSplitKernels() {
  return {
      {"CONCATENATION", "any", prepareConcatenation}, {"PACK", "any", preparePack},
      {"SPLIT", "any", unprepared<splitEvenly>},      {"SPLIT_V", "any", unprepared<splitBySizes>},
      {"UNPACK", "any", unprepared<unpackAxis>},
  };
}

}  // namespace flatlens

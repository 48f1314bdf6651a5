#include <utility>

#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/strided_view.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/resizing.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

OutputTypes concatenationRule(const OpContext& c) {
  require(c.options().integer("fused_activation_function") == 0, "it cannot have a fused activation");
  // Scalars are joined as lists of one.
  const auto shapeOf = [&](int input) { return c.rank(input) == 0 ? Shape{1} : c.shape(input); };
  Shape shape = shapeOf(0);
  const int axis = resolveAxis(c.options().integer("axis"), static_cast<int>(shape.size()));
  for (int input = 1; input < c.inputCount(); ++input) {
    expectTypeOf(c, input, 0);
    Shape part = shapeOf(input);
    const int64_t size = part.size() == shape.size() ? std::exchange(part[axis], shape[axis]) : 0;
    if (part != shape)
      fail("the shapes {} and {} cannot be joined along axis {}", shapeText(c.shape(0)), shapeText(c.shape(input)),
           axis);
    shape[axis] = toDimension(shape[axis] + size);
  }
  return {{c.type(0), shape}};
}

void expectCountOption(const OpContext& c, std::string_view option, int count, std::string_view things) {
  require(count > 0, "it has no {}", things);
  require(c.options().integer(option) == count, "its option {} is {} but the number of its {} is {}", option,
          c.options().integer(option), things, count);
}

OutputTypes packRule(const OpContext& c) {
  expectCountOption(c, "values_count", c.inputCount(), "inputs");
  for (int input = 1; input < c.inputCount(); ++input) {
    expectTypeOf(c, input, 0);
    expectShape(c, input, c.shape(0));
  }
  return {{c.type(0), withAxis(c.shape(0), c.options().integer("axis"), c.inputCount())}};
}

OutputTypes unpackRule(const OpContext& c) {
  expectCountOption(c, "num", c.outputCount(), "outputs");
  ArrayType part = c.arrayType(0);
  const int axis = resolveAxis(c.options().integer("axis"), c.rank(0));
  require(part.shape[axis] == c.outputCount(), "axis {} of size {} does not unpack into {} outputs", axis,
          part.shape[axis], c.outputCount());
  part.shape.erase(part.shape.begin() + axis);
  OutputTypes parts(c.outputCount(), part);
  return parts;
}

OutputTypes splitRule(const OpContext& c) {
  expectCountOption(c, "num_splits", c.outputCount(), "outputs");
  const int axis = resolveAxis(c.integer(0), c.rank(1));
  const int32_t size = c.shape(1)[axis];
  require(size % c.outputCount() == 0, "axis {} of size {} does not split into {} equal parts", axis, size,
          c.outputCount());
  OutputTypes parts(c.outputCount(), c.arrayType(1));
  for (ArrayType& part : parts) part.shape[axis] = size / c.outputCount();
  return parts;
}

OutputTypes splitBySizesRule(const OpContext& c) {
  expectCountOption(c, "num_splits", c.outputCount(), "outputs");
  const std::vector<int64_t> sizes = integersOfShape(c, 1, {c.outputCount()});
  const int axis = resolveAxis(c.integer(2), c.rank(0));
  int64_t rest = c.shape(0)[axis];
  for (const int64_t size : sizes) rest -= size == -1 ? 0 : toDimension(size);
  const int64_t open = std::ranges::count(sizes, -1);
  require(open == 1 ? rest >= 0 : open == 0 && rest == 0, "axis {} of size {} does not split into the sizes [{}]", axis,
          c.shape(0)[axis], fmt::join(sizes, ","));
  OutputTypes parts(c.outputCount(), c.arrayType(0));
  for (int i = 0; i < c.outputCount(); ++i) parts[i].shape[axis] = toDimension(sizes[i] == -1 ? rest : sizes[i]);
  return parts;
}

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

/// A constant that is joined to the data, such as a class token or padding, grows with the other axes.
template <bool addsAxis>
void growJoinedConstants(Resizing& r) {
  size_t resized = 0;
  while (resized < r.op().inputs.size() && !r.isResized(resized)) ++resized;
  if (!r.isResized(resized)) return;
  const Shape wanted = r.shape(resized);
  const int joined = addsAxis ? -1 : resolveAxis(r.op().options.integer("axis"), static_cast<int>(wanted.size()));
  for (size_t i = 0; i < r.op().inputs.size(); ++i) {
    const std::optional<Array> former = r.constant(i);
    if (!former || former->shape().size() != wanted.size()) continue;
    Array value = *former;
    for (size_t axis = 0; axis < wanted.size(); ++axis)
      if (std::cmp_not_equal(axis, joined) && value.shape()[axis] != wanted[axis])
        value = repeatAlong(value, axis, wanted[axis]);
    if (value.shape() == former->shape()) continue;
    r.note(
        fmt::format("its constant of {} is repeated to fill {}", shapeText(former->shape()), shapeText(value.shape())));
    r.setConstant(i, value);
  }
}

const Family joinsAndSplits([](Catalog& ops) {
  using enum ElementType;
  ops.add("CONCATENATION", Category::Shape, {many("values")}, "ConcatenationOptions", "Joins tensors along an axis.")
      .computes(concatenationRule, {anyType, prepareConcatenation})
      .resizes(growJoinedConstants<false>)
      .has(Trait::Joins)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.3", takes<Int16>), since("2.14", takes<UInt32>), "2.21",
                 "2.23", "2.23"});
  ops.add("PACK", Category::Shape, {many("values")}, "PackOptions", "Stacks tensors of one shape along a new axis.")
      .computes(packRule, {anyType, preparePack})
      .resizes(growJoinedConstants<true>)
      .has(Trait::KeepsScale)
      .versions({"1.11", since("1.14", takes<Int8>), since("2.3", takes<Int16>), since("2.13", takes<UInt32>), "2.23"});
  ops.add("UNPACK", Category::Shape, {"input"}, "UnpackOptions",
          "Gives one tensor for each index of an axis, without that axis.")
      .outputs({many("output")})
      .computes(unpackRule, {anyType, unprepared<unpackAxis>})
      .has(Trait::KeepsScale)
      .versions(
          {{"1.11"}, {"1.14", takes<Int8 | UInt8>}, {"2.2", takes<Bool>}, {"2.3", takes<Int16>}, {"2.22"}, {"2.23"}});
  ops.add("SPLIT", Category::Shape, {"axis", "input"}, "SplitOptions", "Cuts an axis into equal parts.")
      .outputs({many("output")})
      .computes(splitRule, {anyType, unprepared<splitEvenly>})
      .has(Trait::KeepsScale)
      .versions({"1.5", since("1.14", takes<Int8, 1>), since("1.14", takes<Int32, 1>), since("2.3", takes<Int16, 1>),
                 "2.23"});
  ops.add("SPLIT_V", Category::Shape, {"input", "sizes", "axis"}, "SplitVOptions",
          "Cuts an axis into parts of given sizes; one may be -1 for what remains.")
      .outputs({many("output")})
      .computes(splitBySizesRule, {anyType, unprepared<splitBySizes>})
      .has(Trait::KeepsScale)
      .versions({"1.13.1", since("2.3", takes<Int8>), "2.23"});
});

}  // namespace

}  // namespace flatlens

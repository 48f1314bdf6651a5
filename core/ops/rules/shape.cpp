// Operators that reshape, reorder, repeat, join, split or pad.

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/selections.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

/// LiteRT prefers the input when it is a list of INT32. Old converters wrote [0] in the options for a scalar.
std::vector<int64_t> requestedShape(const OpContext& c) {
  if (c.hasInput(1) && c.rank(1) == 1 && (c.type(1) == ElementType::Int32 || !c.options().has("new_shape")))
    return c.integers(1);
  std::vector<int64_t> sizes = c.options().integers("new_shape");
  if (sizes.size() == 1 && sizes[0] == 0) sizes.clear();
  return sizes;
}

int64_t countWithoutEmptyAxes(Shape shape) {
  std::erase(shape, 0);
  return elementCount(shape);
}

OutputTypes reshapeRule(const OpContext& c) {
  const std::vector<int64_t> sizes = requestedShape(c);
  require(std::ranges::count(sizes, -1) <= 1, "the shape [{}] has more than one -1", fmt::join(sizes, ","));
  Shape shape;
  for (const int64_t size : sizes) shape.push_back(size == -1 ? 1 : toDimension(size));
  const int64_t count = elementCount(c.shape(0));
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    const bool mustBeEmpty = count == 0 && elementCount(shape) != 0;
    shape[open - sizes.begin()] =
        mustBeEmpty ? 0 : toDimension(countWithoutEmptyAxes(c.shape(0)) / countWithoutEmptyAxes(shape));
  }
  if (elementCount(shape) != count)
    fail("the {} elements of {} cannot take the shape [{}]", count, shapeText(c.shape(0)), fmt::join(sizes, ","));
  return {{c.type(0), shape}};
}

Shape withAxis(Shape shape, int64_t axis, int32_t size) {
  shape.insert(shape.begin() + resolveAxis(axis, static_cast<int>(shape.size()) + 1), size);
  return shape;
}

OutputTypes expandDimsRule(const OpContext& c) { return {{c.type(0), withAxis(c.shape(0), c.integer(1), 1)}}; }

OutputTypes squeezeRule(const OpContext& c) {
  constexpr int32_t removed = -1;
  const std::vector<int64_t> axes = c.options().integers("squeeze_dims");
  Shape shape = c.shape(0);
  for (const int64_t named : axes) {
    const int axis = resolveAxis(named, c.rank(0));
    require(c.shape(0)[axis] == 1, "axis {} has size {}, so it cannot be removed", named, c.shape(0)[axis]);
    shape[axis] = removed;
  }
  std::erase(shape, axes.empty() ? 1 : removed);
  return {{c.type(0), shape}};
}

OutputTypes transposeRule(const OpContext& c) {
  return {{c.type(0), StridedView(c.shape(0)).permuted(integersOfShape(c, 1, {c.rank(0)})).shape}};
}

OutputTypes reverseRule(const OpContext& c) {
  expectIntegers(c, 1);
  if (c.isConstant(1))
    for (const int64_t axis : c.integers(1)) resolveAxis(axis, c.rank(0));
  return {c.arrayType(0)};
}

OutputTypes reverseSequenceRule(const OpContext& c) {
  const int batchAxis = resolveAxis(c.options().integer("batch_dim"), c.rank(0));
  require(resolveAxis(c.options().integer("seq_dim"), c.rank(0)) != batchAxis,
          "its seq_dim and batch_dim are the same");
  expectIntegers(c, 1);
  expectShape(c, 1, {c.shape(0)[batchAxis]});
  return {c.arrayType(0)};
}

OutputTypes broadcastToRule(const OpContext& c) {
  const Shape shape = listedShape(c, 1);
  if (broadcastShapes(c.shape(0), shape) != shape)
    fail("the shape {} cannot be stretched to {}", shapeText(c.shape(0)), shapeText(shape));
  return {{c.type(0), shape}};
}

OutputTypes tileRule(const OpContext& c) {
  const std::vector<int64_t> multiples = integersOfShape(c, 1, {c.rank(0)});
  Shape shape = c.shape(0);
  for (int axis = 0; axis < c.rank(0); ++axis)
    shape[axis] = toDimension(int64_t{shape[axis]} * toDimension(multiples[axis]));
  return {{c.type(0), shape}};
}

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

}  // namespace

std::vector<OpSpec> shapeOps() {
  constexpr Category shape = Category::Shape;
  return {
      {"RESHAPE", shape, "input shape?", "output", "ReshapeOptions", reshapeRule,
       "Gives the same elements another shape; one size may be -1 for what remains."},
      {"EXPAND_DIMS", shape, "input axis", "output", "ExpandDimsOptions", expandDimsRule, "Inserts an axis of size 1."},
      {"SQUEEZE", shape, "input", "output", "SqueezeOptions", squeezeRule,
       "Removes the named axes of size 1, or all of them when none is named."},
      {"TRANSPOSE", shape, "input permutation", "output", "TransposeOptions", transposeRule, "Reorders the axes."},
      {"REVERSE_V2", shape, "input axes", "output", "ReverseV2Options", reverseRule,
       "Reverses the order of elements along the named axes."},
      {"REVERSE_SEQUENCE", shape, "input lengths", "output", "ReverseSequenceOptions", reverseSequenceRule,
       "Reverses the start of each sequence in a batch, up to its length."},
      {"BROADCAST_TO", shape, "input shape", "output", "BroadcastToOptions", broadcastToRule,
       "Stretches axes of size 1, and adds leading ones, to reach a shape."},
      {"TILE", shape, "input multiples", "output", "TileOptions", tileRule, "Repeats the input along each axis."},
      {"CONCATENATION", shape, "values*", "output", "ConcatenationOptions", concatenationRule,
       "Joins tensors along an axis."},
      {"PACK", shape, "values*", "output", "PackOptions", packRule, "Stacks tensors of one shape along a new axis."},
      {"UNPACK", shape, "input", "output*", "UnpackOptions", unpackRule,
       "Gives one tensor for each index of an axis, without that axis."},
      {"SPLIT", shape, "axis input", "output*", "SplitOptions", splitRule, "Cuts an axis into equal parts."},
      {"SPLIT_V", shape, "input sizes axis", "output*", "SplitVOptions", splitBySizesRule,
       "Cuts an axis into parts of given sizes; one may be -1 for what remains."},
      {"PAD", shape, "input paddings value?", "output", "PadOptions", padRule,
       "Surrounds the input with zeros, or with the zero point when it is quantized."},
      {"PADV2", shape, "input paddings value?", "output", "PadV2Options", padRule, "Surrounds the input with a value."},
      {"MIRROR_PAD", shape, "input paddings", "output", "MirrorPadOptions", mirrorPadRule,
       "Surrounds the input with its mirror image, which repeats the edge when SYMMETRIC."},
  };
}

}  // namespace flatlens

#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/shape/reshape_sizes.h"
#include "core/ops/tflite/shape/selections.h"

namespace flatlens {
namespace {

/// LiteRT prefers the input when it is a list of INT32. Old converters wrote [0] in the options for a scalar.
std::vector<int64_t> requestedShape(const OpContext& c) {
  if (c.hasInput(1) && c.rank(1) == 1 && (c.type(1) == ElementType::Int32 || !c.options().has("new_shape")))
    return integersOfShape(c, 1, c.shape(1));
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

void shareReshaped(KernelCall& call) { call.setOutput(0, call.value(0).reshaped(call.outputShape())); }

const Family reshapes([](Catalog& ops) {
  using enum ElementType;
  ops.add("RESHAPE", Category::Shape, {"input", maybe("shape")}, "ReshapeOptions",
          "Gives the same elements another shape; one size may be -1 for what remains.")
      .computes(reshapeRule, {anyType, unprepared<shareReshaped>})
      .resizes(resizeReshape)
      .has(Trait::KeepsScale)
      .has(Trait::Reshapes)
      .has(Trait::ScalesByChannel)
      .versions({"1.5"});
  ops.add("EXPAND_DIMS", Category::Shape, {"input", "axis"}, "ExpandDimsOptions", "Inserts an axis of size 1.")
      .computes(expandDimsRule, {anyType, unprepared<shareReshaped>})
      .has(Trait::KeepsScale)
      .has(Trait::Reshapes)
      .has(Trait::ScalesByChannel)
      .versions({"1.10"});
  ops.add("SQUEEZE", Category::Shape, {"input"}, "SqueezeOptions",
          "Removes the named axes of size 1, or all of them when none is named.")
      .computes(squeezeRule, {anyType, unprepared<shareReshaped>})
      .has(Trait::KeepsScale)
      .has(Trait::Reshapes)
      .has(Trait::ScalesByChannel)
      .versions({"1.6", since("2.5", takes<String>)});
});

}  // namespace

}  // namespace flatlens

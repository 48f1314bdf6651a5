// Operators that read or write elements by position, or that find positions.

#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/findings.h"
#include "core/ops/selections.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

OutputTypes sliceRule(const OpContext& c) { return {{c.type(0), sliceView(c, ViewNeed::ShapeOnly).shape}}; }

OutputTypes stridedSliceRule(const OpContext& c) {
  return {{c.type(0), stridedSliceView(c, ViewNeed::ShapeOnly).shape}};
}

OutputTypes updateSliceRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  if (!std::ranges::equal(c.shape(1), c.shape(0), std::less_equal()))
    fail("its update {} does not fit in {}", shapeText(c.shape(1)), shapeText(c.shape(0)));
  expectIntegers(c, 2);
  expectShape(c, 2, {c.rank(0)});
  return {c.arrayType(0)};
}

OutputTypes gatherRule(const OpContext& c) {
  expectIntegers(c, 1);
  const Shape& indices = c.shape(1);
  Shape shape = c.shape(0);
  const int axis = resolveAxis(c.options().integer("axis"), c.rank(0));
  const int64_t named = c.options().integer("batch_dims");
  const int64_t batchAxes = named < 0 ? named + c.rank(1) : named;
  if (batchAxes < 0 || batchAxes > std::min(axis, c.rank(1)) ||
      !std::equal(shape.begin(), shape.begin() + batchAxes, indices.begin()))
    fail("batch_dims {} does not fit the input {}, the indices {} and axis {}", named, shapeText(shape),
         shapeText(indices), axis);
  shape.insert(shape.erase(shape.begin() + axis), indices.begin() + batchAxes, indices.end());
  return {{c.type(0), shape}};
}

/// The shape of the slices of `whole` that an input of coordinates names.
Shape slicesShape(const OpContext& c, int indices, const Shape& whole) {
  expectIntegers(c, indices);
  Shape shape = expectRankFrom(c, indices, 1);
  const int32_t depth = shape.back();
  require(depth >= 0 && depth <= std::ssize(whole), "indices of {} coordinates do not fit rank {}", depth,
          whole.size());
  shape.pop_back();
  shape.insert(shape.end(), whole.begin() + depth, whole.end());
  return shape;
}

OutputTypes gatherNdRule(const OpContext& c) { return {{c.type(0), slicesShape(c, 1, c.shape(0))}}; }

OutputTypes scatterNdRule(const OpContext& c) {
  const Shape shape = listedShape(c, 2);
  expectShape(c, 1, slicesShape(c, 0, shape));
  return {{c.type(1), shape}};
}

OutputTypes sparseToDenseRule(const OpContext& c) {
  expectIntegers(c, 0);
  require(c.rank(0) <= 2, "its indices must have rank 2 or less but have rank {}", c.rank(0));
  expectShape(c, 1, {c.rank(0) == 2 ? c.shape(0)[1] : 1});
  if (c.rank(2) > 0) expectShape(c, 2, {c.rank(0) > 0 ? c.shape(0)[0] : 1});
  expectTypeOf(c, 3, 2);
  expectOneElement(c, 3);
  const Shape shape = listedShape(c, 1);
  require(!shape.empty(), "its output cannot be a scalar");
  return {{c.type(2), shape}};
}

OutputTypes whereRule(const OpContext& c) {
  return {{ElementType::Int64, {toDimension(std::ssize(nonZeroPositions(c.value(0)))), c.rank(0)}}};
}

OutputTypes uniqueRule(const OpContext& c) {
  const ArrayType ordinals{indexTypeOption(c, "idx_out_type"), c.shapeOfRank(0, 1)};
  return {{c.type(0), {toDimension(std::ssize(distinctValues(c.value(0)).firstPositions))}}, ordinals};
}

OutputTypes bucketizeRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32, ElementType::Float64, ElementType::Int32, ElementType::Int64});
  require(std::ranges::is_sorted(c.options().reals("boundaries")), "its boundaries are not sorted");
  return {{ElementType::Int32, c.shape(0)}};
}

OutputTypes suppressionRule(const OpContext& c) {
  const int32_t boxes = c.shapeOfRank(0, 2)[0];
  expectShape(c, 0, {boxes, 4});
  expectShape(c, 1, {boxes});
  for (int input = 0; input < c.inputCount(); ++input) {
    expectType(c, input, {input == 2 ? ElementType::Int32 : ElementType::Float32});
    if (input >= 2) expectOneElement(c, input);
  }
  const Shape selected{toDimension(c.integer(2))};
  if (!c.hasInput(5)) return {{ElementType::Int32, selected}, {ElementType::Int32, {}}};
  return {{ElementType::Int32, selected}, {ElementType::Float32, selected}, {ElementType::Int32, {}}};
}

}  // namespace

std::vector<OpSpec> indexOps() {
  constexpr Category shape = Category::Shape;
  constexpr Category lookup = Category::Lookup;
  return {
      {"SLICE", shape, "input begin size", "output", "SliceOptions", sliceRule,
       "Cuts out a block; a size of -1 reaches to the end of its axis."},
      {"STRIDED_SLICE", shape, "input begin end strides", "output", "StridedSliceOptions", stridedSliceRule,
       "Selects elements as a NumPy subscript does; the masks mark open ends, new axes and single indices."},
      {"DYNAMIC_UPDATE_SLICE", shape, "input update start", "output", "DynamicUpdateSliceOptions", updateSliceRule,
       "Overwrites a block, moving its start if need be so that it fits."},
      {"GATHER", lookup, "input indices", "output", "GatherOptions", gatherRule,
       "Picks the slices that the indices name along one axis."},
      {"GATHER_ND", lookup, "input indices", "output", "GatherNdOptions", gatherNdRule,
       "Picks the slices that lists of coordinates name."},
      {"SCATTER_ND", lookup, "indices updates shape", "output", "ScatterNdOptions", scatterNdRule,
       "Adds slices into a tensor of zeros, at lists of coordinates."},
      {"SPARSE_TO_DENSE", lookup, "indices shape values default", "output", "SparseToDenseOptions", sparseToDenseRule,
       "Puts values at their coordinates and a default everywhere else."},
      {"WHERE", lookup, "condition", "coordinates", "WhereOptions", whereRule,
       "Lists the coordinates of the elements that are true or not zero."},
      {"UNIQUE", lookup, "input", "values indices", "UniqueOptions", uniqueRule,
       "Lists the distinct values in order of appearance, and which of them each element is."},
      {"BUCKETIZE", lookup, "input", "output", "BucketizeOptions", bucketizeRule,
       "Counts, for each element, the boundaries that are not above it."},
      {"NON_MAX_SUPPRESSION_V4", lookup, "boxes scores max_output_size iou_threshold score_threshold", "indices count",
       "NonMaxSuppressionV4Options", suppressionRule,
       "Picks boxes by falling score, skipping those that overlap one already picked."},
      {"NON_MAX_SUPPRESSION_V5", lookup, "boxes scores max_output_size iou_threshold score_threshold sigma",
       "indices scores count", "NonMaxSuppressionV5Options", suppressionRule,
       "Picks boxes by falling score, skipping or lowering the score of those that overlap one already picked."},
  };
}

}  // namespace flatlens

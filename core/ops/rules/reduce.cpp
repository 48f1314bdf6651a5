#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/reduction.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

OutputTypes reductionRule(const OpContext& c) {
  expectIntegers(c, 1);
  const std::vector<bool> reduced = reducedAxes(c);
  const bool keeps = c.options().flag("keep_dims");
  Shape shape;
  for (int axis = 0; axis < c.rank(0); ++axis)
    if (keeps || !reduced[axis]) shape.push_back(reduced[axis] ? 1 : c.shape(0)[axis]);
  return {{c.type(0), shape}};
}

OutputTypes truthReductionRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Bool});
  return reductionRule(c);
}

OutputTypes argExtremeRule(const OpContext& c) {
  const ElementType type = indexTypeOption(c, "output_type");
  expectIntegers(c, 1);
  const int axis = resolveAxis(c.integer(1), c.rank(0));
  Shape shape = c.shape(0);
  require(shape[axis] > 0, "axis {} is empty, so no element can be picked", axis);
  shape.erase(shape.begin() + axis);
  return {{type, shape}};
}

OutputTypes cumulativeSumRule(const OpContext& c) {
  expectIntegers(c, 1);
  require(c.rank(0) >= 1, "its input must not be a scalar");
  require(elementCount(c.shape(1)) == 1, "its axis must be one number");
  if (c.isConstant(1)) resolveAxis(c.integer(1), c.rank(0));
  return {c.arrayType(0)};
}

OutputTypes topKRule(const OpContext& c) {
  require(c.rank(0) >= 1, "its input must not be a scalar");
  expectIntegers(c, 1);
  Shape shape = c.shape(0);
  const bool shortIndices = c.declaredOutput(1).type == ElementType::Int16;
  require(!shortIndices || shape.back() <= INT16_MAX + 1, "INT16 indices cannot reach {} elements", shape.back());
  const int64_t k = c.integer(1);
  require(k >= 0 && k <= shape.back(), "it cannot pick {} of {} elements", k, shape.back());
  shape.back() = static_cast<int32_t>(k);
  return {{c.type(0), shape}, {shortIndices ? ElementType::Int16 : ElementType::Int32, shape}};
}

/// The shape that is left of the data past the axes that the segment ids cover.
Shape segmentItemShape(const OpContext& c) {
  expectIntegers(c, 1);
  const Shape& data = c.shape(0);
  const Shape& ids = c.shape(1);
  if (ids.size() > data.size() || !std::equal(ids.begin(), ids.end(), data.begin()))
    fail("its segment ids {} must match the first axes of its data {}", shapeText(ids), shapeText(data));
  return {data.begin() + std::ssize(ids), data.end()};
}

OutputTypes segmentSumRule(const OpContext& c) {
  c.shapeOfRank(1, 1);
  Shape shape = segmentItemShape(c);
  const std::vector<int64_t> ids = c.integers(1);
  require(ids.empty() || (ids[0] >= 0 && std::ranges::is_sorted(ids)), "its segment ids must be sorted, from 0 up");
  shape.insert(shape.begin(), ids.empty() ? 0 : toDimension(ids.back() + 1));
  return {{c.type(0), shape}};
}

OutputTypes unsortedSegmentRule(const OpContext& c) {
  Shape shape = segmentItemShape(c);
  expectIntegers(c, 2);
  shape.insert(shape.begin(), toDimension(c.integer(2)));
  return {{c.type(0), shape}};
}

}  // namespace

std::vector<OpSpec> reduceOps() {
  constexpr Category reduce = Category::Reduce;
  constexpr std::string_view segments = "data segment_ids segment_count";
  return {
      {"SUM", reduce, "input axes", "output", "ReducerOptions", reductionRule, "Adds up the elements along axes."},
      {"MEAN", reduce, "input axes", "output", "ReducerOptions", reductionRule, "Averages the elements along axes."},
      {"REDUCE_PROD", reduce, "input axes", "output", "ReducerOptions", reductionRule,
       "Multiplies the elements along axes."},
      {"REDUCE_MAX", reduce, "input axes", "output", "ReducerOptions", reductionRule,
       "Takes the greatest element along axes."},
      {"REDUCE_MIN", reduce, "input axes", "output", "ReducerOptions", reductionRule,
       "Takes the least element along axes."},
      {"REDUCE_ANY", reduce, "input axes", "output", "ReducerOptions", truthReductionRule,
       "Tells whether any element along axes is true."},
      {"REDUCE_ALL", reduce, "input axes", "output", "ReducerOptions", truthReductionRule,
       "Tells whether all elements along axes are true."},
      {"ARG_MAX", reduce, "input axis", "indices", "ArgMaxOptions", argExtremeRule,
       "Gives the index of the first greatest element along an axis."},
      {"ARG_MIN", reduce, "input axis", "indices", "ArgMinOptions", argExtremeRule,
       "Gives the index of the first least element along an axis."},
      {"CUMSUM", reduce, "input axis", "output", "CumsumOptions", cumulativeSumRule,
       "Gives running totals along an axis."},
      {"TOPK_V2", reduce, "input k", "values indices", "TopKV2Options", topKRule,
       "Gives the k greatest elements along the last axis, greatest first, and their indices."},
      {"SEGMENT_SUM", reduce, "data segment_ids", "output", "SegmentSumOptions", segmentSumRule,
       "Adds up the rows that share a segment id; the ids are sorted."},
      {"UNSORTED_SEGMENT_SUM", reduce, segments, "output", "UnsortedSegmentSumOptions", unsortedSegmentRule,
       "Adds up the rows that share a segment id, skipping negative ids."},
      {"UNSORTED_SEGMENT_PROD", reduce, segments, "output", "UnsortedSegmentProdOptions", unsortedSegmentRule,
       "Multiplies the rows that share a segment id, skipping negative ids."},
      {"UNSORTED_SEGMENT_MAX", reduce, segments, "output", "UnsortedSegmentMaxOptions", unsortedSegmentRule,
       "Takes the greatest over the rows that share a segment id, skipping negative ids."},
      {"UNSORTED_SEGMENT_MIN", reduce, segments, "output", "UnsortedSegmentMinOptions", unsortedSegmentRule,
       "Takes the least over the rows that share a segment id, skipping negative ids."},
  };
}

}  // namespace flatlens

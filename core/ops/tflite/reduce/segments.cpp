// Running totals, and totals of the rows that share an id.

#include "core/kernels/combiner.h"
#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes cumulativeSumRule(const OpContext& c) {
  expectIntegers(c, 1);
  require(c.rank(0) >= 1, "its input must not be a scalar");
  require(elementCount(c.shape(1)) == 1, "its axis must be one number");
  if (c.isConstant(1)) resolveAxis(c.integer(1), c.rank(0));
  return {c.arrayType(0)};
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

template <Combination combination>
void reduceSegments(KernelCall& call) {
  Array totals = neutralArray(call.outputArrayType(), combination);
  const Combiner combine = combinerFor(call.type(0), combination);
  const int32_t segments = totals.shape()[0];
  const int64_t length = elementCount(std::span(totals.shape()).subspan(1));
  const int64_t bytes = length * elementSize(call.type(0));
  const uint8_t* row = call.value(0).bytes().data();
  for (const int64_t id : call.integers(1)) {
    require(id < segments, "the segment id {} is not below the number of segments, {}", id, segments);
    if (id >= 0) combine(totals.writableBytes() + id * bytes, row, length);
    row += bytes;
  }
  call.setOutput(0, std::move(totals));
}

void cumulativeSum(KernelCall& call) {
  const Shape& shape = call.shape(0);
  const int axis = resolveAxis(call.integer(1), call.rank(0));
  const int64_t depth = shape[axis];
  const int64_t inner = elementCount(std::span(shape).subspan(axis + 1));
  const bool exclusive = call.options().flag("exclusive");
  const bool reverse = call.options().flag("reverse");
  dispatch<float, double, int32_t, int64_t>(call.type(0), [&]<typename T>() {
    const std::span<const T> in = call.input<T>(0);
    const std::span<T> out = call.output<T>();
    for (int64_t block = 0; block < std::ssize(in); block += depth * inner)
      for (int64_t lane = 0; lane < inner; ++lane) {
        T sum = 0;
        for (int64_t k = 0; k < depth; ++k) {
          const int64_t i = block + (reverse ? depth - 1 - k : k) * inner + lane;
          out[i] = exclusive ? sum : sum + in[i];
          sum += in[i];
        }
      }
  });
}

const Family segmentTotals([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUMSUM", Category::Reduce, {"input", "axis"}, "CumsumOptions", "Gives running totals along an axis.")
      .computes(cumulativeSumRule, {Float32 | Float64 | indexTypes, unprepared<cumulativeSum>})
      .versions({"2.4"});
  ops.add("SEGMENT_SUM", Category::Reduce, {"data", "segment_ids"}, "SegmentSumOptions",
          "Adds up the rows that share a segment id; the ids are sorted.")
      .computes(segmentSumRule, {Float32 | Float64 | indexTypes, unprepared<reduceSegments<Combination::Add>>})
      .versions({"2.2"});
  ops.add("UNSORTED_SEGMENT_SUM", Category::Reduce, {"data", "segment_ids", "segment_count"},
          "UnsortedSegmentSumOptions", "Adds up the rows that share a segment id, skipping negative ids.")
      .computes(unsortedSegmentRule, {Float32 | Float64 | indexTypes, unprepared<reduceSegments<Combination::Add>>})
      .versions({"2.10"});
  ops.add("UNSORTED_SEGMENT_PROD", Category::Reduce, {"data", "segment_ids", "segment_count"},
          "UnsortedSegmentProdOptions", "Multiplies the rows that share a segment id, skipping negative ids.")
      .computes(unsortedSegmentRule,
                {Float32 | Float64 | indexTypes, unprepared<reduceSegments<Combination::Multiply>>})
      .versions({"2.10"});
  ops.add("UNSORTED_SEGMENT_MAX", Category::Reduce, {"data", "segment_ids", "segment_count"},
          "UnsortedSegmentMaxOptions",
          "Takes the greatest over the rows that share a segment id, skipping negative ids.")
      .computes(unsortedSegmentRule, {Float32 | Float64 | indexTypes, unprepared<reduceSegments<Combination::Maximum>>})
      .versions({"2.10"});
  ops.add("UNSORTED_SEGMENT_MIN", Category::Reduce, {"data", "segment_ids", "segment_count"},
          "UnsortedSegmentMinOptions", "Takes the least over the rows that share a segment id, skipping negative ids.")
      .computes(unsortedSegmentRule, {Float32 | Float64 | indexTypes, unprepared<reduceSegments<Combination::Minimum>>})
      .versions({"2.11"});
});

}  // namespace

}  // namespace flatlens

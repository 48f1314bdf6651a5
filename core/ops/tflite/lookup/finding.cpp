// Operators that find positions. Where their number depends on the data, the shape rule finds them too.

#include <bit>

#include "core/kernels/moving.h"
#include "core/kernels/strided_view.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// The flat positions of the elements that are not zero.
std::vector<int64_t> nonZeroPositions(const Array& array) {
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < array.size(); ++i)
    if (array.number(i) != 0) positions.push_back(i);
  return positions;
}

struct DistinctValues {
  std::vector<int64_t> firstPositions;  ///< of each distinct value, ascending
  std::vector<int64_t> ordinals;        ///< for each element, which distinct value it is
};

DistinctValues distinctValues(const Array& array) {
  std::vector<int64_t> keys = isInteger(array.type()) ? array.integers() : std::vector<int64_t>();
  // Adding zero gives both zeros the same bits.
  while (std::ssize(keys) < array.size()) keys.push_back(std::bit_cast<int64_t>(array.number(std::ssize(keys)) + 0.0));
  DistinctValues distinct;
  std::unordered_map<int64_t, int64_t> ordinalOfKey;
  for (int64_t i = 0; i < array.size(); ++i) {
    const auto [entry, isNew] = ordinalOfKey.try_emplace(keys[i], std::ssize(distinct.firstPositions));
    if (isNew) distinct.firstPositions.push_back(i);
    distinct.ordinals.push_back(entry->second);
  }
  return distinct;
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

void whereTrue(KernelCall& call) {
  const StridedView whole(call.shape(0));
  auto out = call.output<int64_t>().begin();
  for (const int64_t position : nonZeroPositions(call.value(0)))
    for (int axis = 0; axis < call.rank(0); ++axis) *out++ = position / whole.strides[axis] % whole.shape[axis];
}

void uniqueValues(KernelCall& call) {
  const DistinctValues distinct = distinctValues(call.value(0));
  call.setOutput(0, takeRuns(call.value(0), distinct.firstPositions, call.outputShape(0)));
  call.setOutput(1, indexArray(call.outputArrayType(1), distinct.ordinals));
}

/// Integers are compared as float32, as in LiteRT.
void bucketize(KernelCall& call) {
  const std::vector<float> boundaries = call.options().reals("boundaries");
  dispatch<float, double, int32_t, int64_t>(call.type(0), [&]<typename T>() {
    std::ranges::transform(call.input<T>(0), call.output<int32_t>().begin(), [&](T value) {
      return std::upper_bound(boundaries.begin(), boundaries.end(), value) - boundaries.begin();
    });
  });
}

const Family finders([](Catalog& ops) {
  using enum ElementType;
  ops.add("WHERE", Category::Lookup, {"condition"}, "WhereOptions",
          "Lists the coordinates of the elements that are true or not zero.")
      .outputs({"coordinates"})
      .computes(whereRule, {realTypes, unprepared<whereTrue>})
      .versions({"1.14", since("2.8", takes<Float32 | Int8 | UInt8 | Int32 | UInt32 | Int64>)});
  ops.add("UNIQUE", Category::Lookup, {"input"}, "UniqueOptions",
          "Lists the distinct values in order of appearance, and which of them each element is.")
      .outputs({"values", "indices"})
      .computes(uniqueRule, {realTypes, unprepared<uniqueValues>})
      .versions({"1.14"});
  ops.add("BUCKETIZE", Category::Lookup, {"input"}, "BucketizeOptions",
          "Counts, for each element, the boundaries that are not above it.")
      .computes(bucketizeRule, {Float32 | Float64 | indexTypes, unprepared<bucketize>})
      .versions({"2.8"});
});

}  // namespace

}  // namespace flatlens

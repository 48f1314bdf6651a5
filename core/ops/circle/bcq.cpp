#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"
#include "core/ops/not_run.h"

namespace flatlens {
namespace {

/// The shape of a matrix in binary codes. Each cluster is a number of bits and the number of rows that have as many.
Shape codedMatrixShape(const OpContext& c, int clusters, int bits, std::string_view widthOption) {
  const std::vector<int64_t> pairs = integersOfShape(c, clusters, {c.shapeOfRank(clusters, 2)[0], 2});
  int64_t rows = 0;
  for (size_t i = 1; i < pairs.size(); i += 2) rows += toDimension(pairs[i]);
  expectType(c, bits, {ElementType::Int32});
  const int64_t packedWidth = int64_t{32} * c.shapeOfRank(bits, 2)[1];
  const int64_t width = c.options().integer(widthOption);
  require(width <= packedWidth, "its {} is {} but its rows have {} bits", widthOption, width, packedWidth);
  return {toDimension(rows), toDimension(width > 0 ? width : packedWidth)};
}

OutputTypes bcqFullyConnectedRule(const OpContext& c) {
  const int32_t rows = codedMatrixShape(c, 4, 2, "weights_hidden_size")[0];
  return {{ElementType::Float32, {rows, c.shapeOfRank(0, 2)[1]}}};
}

OutputTypes bcqGatherRule(const OpContext& c) {
  expectIntegers(c, 2);
  Shape shape = codedMatrixShape(c, 3, 1, "input_hidden_size");
  const auto place = shape.erase(shape.begin() + resolveAxis(c.options().integer("axis"), 2));
  shape.insert(place, c.shape(2).begin(), c.shape(2).end());
  return {{ElementType::Float32, shape}};
}

/// The input is [depth, batch].
double bcqProductCost(const OpContext& c, const Shape& output) { return sizeOf(output) * axisSize(c.shape(0), 0); }

const Family binaryCodes([](Catalog& ops) {
  constexpr NotRun unpublished{
      "the order of its bits is unknown, as is which bit value means +1; ONE publishes no kernel for it"};
  ops.add("BCQ_FULLY_CONNECTED", Category::Layer,
          {"input", "weight_scales", "weight_bits", maybe("bias"), "weight_clusters"}, "BCQFullyConnectedOptions",
          "A fully connected layer whose weights are sums of scaled binary codes.")
      .computes(bcqFullyConnectedRule)
      .form(unpublished)
      .costs(bcqProductCost);
  ops.add("BCQ_GATHER", Category::Lookup, {"scales", "bits", "indices", "clusters"}, "BCQGatherOptions",
          "Picks slices of a table that is stored as sums of scaled binary codes.")
      .computes(bcqGatherRule)
      .form(unpublished);
});

}  // namespace

}  // namespace flatlens

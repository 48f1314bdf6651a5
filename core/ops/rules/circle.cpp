// The operators that only Circle has, and the one custom operator that ONE treats as its own.

#include "core/ops/circle_options.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

/// Every input after the first has one value, or one for each index of the first input's last axis.
OutputTypes scaledChannels(const OpContext& c) {
  const int32_t channels = expectRankFrom(c, 0, 1).back();
  for (int input = 1; input < c.inputCount(); ++input) {
    const Shape& shape = c.shape(input);
    const int64_t count = elementCount(shape);
    if (c.rank(input) > c.rank(0) || (count != 1 && (count != channels || shape.back() != channels)))
      expectShape(c, input, {channels});
  }
  return {c.arrayType(0)};
}

OutputTypes instanceNormRule(const OpContext& c) {
  if (c.rank(0) == 3) return {c.arrayType(0)};
  c.shapeOfRank(0, 4);
  return scaledChannels(c);
}

OutputTypes ropeRule(const OpContext& c) {
  const Shape& shape = c.shapeOfRank(0, 4);
  require(shape[3] % 2 == 0, "the last axis of its input must have an even size but has {}", shape[3]);
  for (const int table : {1, 2})
    if (expectRankFrom(c, table, 1).back() != shape[3] || broadcastShapes(shape, c.shape(table)) != shape)
      expectShape(c, table, {1, 1, 1, shape[3]});
  return {c.arrayType(0)};
}

OutputTypes gruRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 3);
  const int32_t units = c.shapeOfRank(5, 2)[1];
  const int32_t gates = toDimension(int64_t{3} * units);
  expectShape(c, 5, {input[1], units});
  expectShape(c, 1, {gates, input[2]});
  expectShape(c, 3, {gates, units});
  for (const int bias : {2, 4})
    if (c.hasInput(bias)) expectShape(c, bias, {gates});
  return {{c.type(0), {c.options().flag("return_sequences") ? input[0] : 1, input[1], units}}};
}

OutputTypes attentionRule(const OpContext& c) {
  const int32_t width = c.shapeOfRank(0, 3)[2];
  const Shape& cache = c.shapeOfRank(8, 4);
  const int32_t heads = cache[2];
  require(heads > 0 && width % heads == 0 && width / heads % 2 == 0,
          "the {} heads of its key_cache do not split {} features into parts of an even size", heads, width);
  for (const int weights : {1, 2, 3, 4}) expectShape(c, weights, {width, width});
  for (const int table : {5, 6}) expectShape(c, table, {c.shape(0)[0], c.shape(0)[1], width / heads});
  for (const int past : {8, 9}) expectShape(c, past, {c.shape(0)[0], cache[1], heads, width / heads});
  expectRankFrom(c, 7, 1);
  expectIntegers(c, 10);
  return {c.arrayType(0)};
}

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

OutputTypes batchMatMulV2Rule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  const Record options = batchMatMulV2Options(c.op());
  Shape x = expectRankFrom(c, 0, 2);
  Shape y = expectRankFrom(c, 1, 2);
  if (options.flag("adj_x")) std::swap(x.end()[-2], x.back());
  if (options.flag("adj_y")) std::swap(y.end()[-2], y.back());
  require(x.back() == y.end()[-2], "it cannot multiply {} by {}", shapeText(x), shapeText(y));
  Shape shape = broadcastShapes({x.begin(), x.end() - 2}, {y.begin(), y.end() - 2});
  shape.insert(shape.end(), {x.end()[-2], y.back()});
  return {{c.type(0), shape}};
}

}  // namespace

Record batchMatMulV2Options(const Operator& op) {
  Record options("BatchMatMulOptions");
  if (op.customOptions.empty()) return options;
  const flexbuffers::Map map = customOptionsMap(op);
  for (const char* name : {"adj_x", "adj_y"}) options.setInteger(name, map[name].AsBool());
  return options;
}

std::vector<OpSpec> circleOps() {
  using enum Category;
  return {
      {"INSTANCE_NORM", Normalization, "input gamma beta", "output", "InstanceNormOptions", instanceNormRule,
       "Normalizes each channel of each image by its own mean and variance."},
      {"RMS_NORM", Normalization, "input gamma", "output", "RmsNormOptions", scaledChannels,
       "Divides by the root mean square over the last axis, then scales."},
      {"ROPE", Math, "input sin_table cos_table", "output", "RoPEOptions", ropeRule,
       "Rotates pairs of features by angles that encode their position."},
      {"ATTENTION", Layer,
       "input query_weights key_weights value_weights output_weights cos_table sin_table mask key_cache value_cache "
       "position",
       "output", "AttentionOptions", attentionRule, "A transformer's attention for one new token, with its caches.",
       true},
      {"GRU", Recurrent, "input input_weights input_bias? recurrent_weights recurrent_bias? state", "output",
       "GRUOptions", gruRule, "A gated recurrent unit over a sequence."},
      {"BCQ_FULLY_CONNECTED", Layer, "input weight_scales weight_bits bias? weight_clusters", "output",
       "BCQFullyConnectedOptions", bcqFullyConnectedRule,
       "A fully connected layer whose weights are sums of scaled binary codes."},
      {"BCQ_GATHER", Lookup, "scales bits indices clusters", "output", "BCQGatherOptions", bcqGatherRule,
       "Picks slices of a table that is stored as sums of scaled binary codes."},
      {"RUN_MODEL", Control, "input*", "output*", "RunModelOptions", nullptr, "Runs a model in another file.", true},
      {"CUSTOM:BatchMatMulV2", Layer, "x y", "output", "", batchMatMulV2Rule,
       "TensorFlow's product of batches of matrices."},
  };
}

}  // namespace flatlens

#include "core/kernels/broadcast.h"
#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/circle/float_rows.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes ropeRule(const OpContext& c) {
  const Shape& shape = c.shapeOfRank(0, 4);
  require(shape[3] % 2 == 0, "the last axis of its input must have an even size but has {}", shape[3]);
  for (const int table : {1, 2})
    if (expectRankFrom(c, table, 1).back() != shape[3] || broadcastShapes(shape, c.shape(table)) != shape)
      expectShape(c, table, {1, 1, 1, shape[3]});
  return {c.arrayType(0)};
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

void rotateHalves(std::span<float> row, Floats sin, Floats cos) {
  const size_t half = row.size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const float a = row[i];
    const float b = row[half + i];
    row[i] = a * cos[i] - b * sin[i];
    row[half + i] = a * sin[half + i] + b * cos[half + i];
  }
}

void rope(KernelCall& call) {
  const std::span<float> out = call.output<float>();
  std::ranges::copy(call.input<float>(0), out.begin());
  const int64_t depth = call.shape(0).back();
  const BroadcastWalk walk = blockWalk(call, 1, 1);
  for (int64_t row = 0; row * depth < std::ssize(out); ++row) {
    const auto tableRow = [&](int table) {
      return call.input<float>(table).subspan(walk.offset(table - 1, row) * depth, depth);
    };
    rotateHalves(out.subspan(row * depth, depth), tableRow(1), tableRow(2));
  }
}

void softmaxInPlace(std::span<float> scores) {
  const float maximum = std::ranges::max(scores);
  float sum = 0;
  for (float& score : scores) sum += score = std::exp(score - maximum);
  for (float& score : scores) score /= sum;
}

void attention(KernelCall& call) {
  const size_t width = call.shape(0)[2];
  const size_t depth = call.shape(8)[3];
  const Floats mask = call.input<float>(7);
  const size_t slots = std::min<size_t>(call.shape(8)[1], mask.size());
  const auto position = static_cast<size_t>(call.integer(10));
  require(position < slots, "its position is {} but its caches and mask have {} slots", call.integer(10), slots);

  const auto projected = [&](int weights) { return weighted(call.input<float>(weights), call.input<float>(0), width); };
  std::vector<float> query = projected(1);
  std::vector<float> key = projected(2);
  const std::vector<float> value = projected(3);
  const auto cached = [&](int cache, Floats newest, size_t slot) {
    return slot == position ? newest : call.input<float>(cache).subspan(slot * width, width);
  };

  std::vector<float> mixed(width);
  std::vector<float> scores(slots);
  const float scale = 1 / std::sqrt(static_cast<float>(depth));
  for (size_t head = 0; head < width; head += depth) {
    for (const std::span<float> vector : {std::span(query), std::span(key)})
      rotateHalves(vector.subspan(head, depth), call.input<float>(6), call.input<float>(5));
    for (size_t slot = 0; slot < slots; ++slot)
      scores[slot] =
          dotProduct(Floats(query).subspan(head, depth), cached(8, key, slot).subspan(head)) * scale + mask[slot];
    softmaxInPlace(scores);
    for (size_t slot = 0; slot < slots; ++slot) {
      const Floats past = cached(9, value, slot);
      for (size_t i = head; i < head + depth; ++i) mixed[i] += scores[slot] * past[i];
    }
  }
  std::ranges::copy(weighted(call.input<float>(4), mixed, width), call.output<float>().begin());
  for (const int cache : {8, 9})
    if (call.declaredInput(cache).isVariable)
      std::ranges::copy(cache == 8 ? key : value, call.state<float>(cache).subspan(position * width).begin());
}

Evaluate prepareRope(const KernelSetup& op) {
  requireFloats(op, 3);
  require(op.options().integer("mode") == 0, "ONE defines no arithmetic for its mode {}",
          op.options().enumName("mode"));
  return rope;
}

Evaluate prepareAttention(const KernelSetup& op) {
  requireFloats(op, 10);
  require(op.shape(0)[0] == 1 && op.shape(0)[1] == 1, "it takes one token at a time but its input has the shape {}",
          shapeText(op.shape(0)));
  require(elementCount(op.shape(7)) == op.shape(7).back(), "its mask must be one row but has the shape {}",
          shapeText(op.shape(7)));
  return attention;
}

/// Four matrices, and each slot of the two caches once.
double attentionCost(const OpContext& c, const Shape& /*output*/) { return costOfMatrices(c, {1, 2, 3, 4, 8, 9}); }

const Family attentions([](Catalog& ops) {
  using enum ElementType;
  ops.add("ROPE", Category::Math, {"input", "sin_table", "cos_table"}, "RoPEOptions",
          "Rotates pairs of features by angles that encode their position.")
      .computes(ropeRule, {Float32, prepareRope});
  ops.add("ATTENTION", Category::Layer,
          {"input", "query_weights", "key_weights", "value_weights", "output_weights", "cos_table", "sin_table", "mask",
           "key_cache", "value_cache", "position"},
          "AttentionOptions", "A transformer's attention for one new token, with its caches.")
      .computes(attentionRule, {Float32, prepareAttention})
      .costs(attentionCost)
      .hasEffects();
});

}  // namespace

}  // namespace flatlens

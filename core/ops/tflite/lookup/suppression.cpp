#include <queue>

#include "core/kernels/box.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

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

struct RankedBox {
  int32_t index;
  float score;
  size_t comparedWith = 0;  ///< how many of the picked boxes its score already accounts for

  bool operator<(const RankedBox& other) const { return score < other.score; }
};

/// The operator takes any two opposite corners.
Box uprightBox(std::span<const float> boxes, int64_t index) {
  const std::span<const float> c = boxes.subspan(4 * index, 4);
  return {std::min(c[0], c[2]), std::min(c[1], c[3]), std::max(c[0], c[2]), std::max(c[1], c[3])};
}

/// The heap decides between equal scores. LiteRT offers a picked box again, which then suppresses itself unless it
/// has no area or the threshold is above 1; doing the same keeps the order of ties and those repeats.
std::vector<RankedBox> pickBoxes(const KernelCall& call) {
  const std::span<const float> boxes = call.input<float>(0);
  const std::span<const float> scores = call.input<float>(1);
  const float overlapLimit = call.input<float>(3)[0];
  const float scoreFloor = call.input<float>(4)[0];
  const float sigma = call.hasInput(5) ? call.input<float>(5)[0] : 0;
  require(sigma >= 0, "its sigma must not be negative but is {}", sigma);
  const auto decay = static_cast<float>(sigma > 0 ? -0.5 / sigma : 0);

  std::priority_queue<RankedBox> waiting;
  for (int32_t i = 0; i < std::ssize(scores); ++i)
    if (scores[i] > scoreFloor) waiting.push({i, scores[i]});
  const size_t wanted = std::min<size_t>(waiting.size(), call.outputShape()[0]);
  std::vector<RankedBox> picked;
  while (picked.size() < wanted && !waiting.empty()) {
    RankedBox best = waiting.top();
    waiting.pop();
    const float offered = best.score;
    bool suppressed = false;
    for (size_t i = picked.size(); i-- > best.comparedWith && !suppressed && best.score > scoreFloor;) {
      const float overlap = intersectionOverUnion(uprightBox(boxes, best.index), uprightBox(boxes, picked[i].index));
      suppressed = overlap >= overlapLimit;
      if (sigma > 0) best.score *= std::exp(decay * overlap * overlap);
    }
    if (suppressed) continue;
    best.comparedWith = picked.size();
    if (best.score == offered) picked.push_back(best);
    if (best.score > scoreFloor) waiting.push(best);
  }
  return picked;
}

void suppressOverlaps(KernelCall& call) {
  const std::vector<RankedBox> picked = pickBoxes(call);
  Array indices = Array::zeros(call.outputArrayType());
  std::ranges::transform(picked, indices.writable<int32_t>().begin(), &RankedBox::index);
  call.setOutput(0, indices);
  call.output<int32_t>(call.outputCount() - 1)[0] = static_cast<int32_t>(picked.size());
  if (!call.hasInput(5)) return;
  Array scores = Array::zeros(call.outputArrayType(1));
  std::ranges::transform(picked, scores.writable<float>().begin(), &RankedBox::score);
  call.setOutput(1, scores);
}

const Family suppressions([](Catalog& ops) {
  using enum ElementType;
  ops.add("NON_MAX_SUPPRESSION_V4", Category::Lookup,
          {"boxes", "scores", "max_output_size", "iou_threshold", "score_threshold"}, "NonMaxSuppressionV4Options",
          "Picks boxes by falling score, skipping those that overlap one already picked.")
      .outputs({"indices", "count"})
      .computes(suppressionRule, {Float32, unprepared<suppressOverlaps>})
      .versions({"2.1"});
  ops.add("NON_MAX_SUPPRESSION_V5", Category::Lookup,
          {"boxes", "scores", "max_output_size", "iou_threshold", "score_threshold", "sigma"},
          "NonMaxSuppressionV5Options",
          "Picks boxes by falling score, skipping or lowering the score of those that overlap one already picked.")
      .outputs({"indices", "scores", "count"})
      .computes(suppressionRule, {Float32, unprepared<suppressOverlaps>})
      .versions({"2.1"});
});

}  // namespace

}  // namespace flatlens

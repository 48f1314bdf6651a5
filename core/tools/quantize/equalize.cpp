#include "core/tools/quantize/equalize.h"

#include "core/tools/quantize/channel_regions.h"

namespace flatlens {
namespace {

void scaleWithRanges(GraphWriter& writer, const ChannelRegion& region, const std::vector<float>& factors,
                     UsefulRanges& useful) {
  scaleRegion(writer, region, factors);
  for (const TensorId tensor : region.tensors)
    if (const auto limits = useful.find({writer.id, tensor}); limits != useful.end())
      for (size_t i = 0; ValueRange & limit : limits->second) {
        limit = {limit.low * factors[i], limit.high * factors[i]};
        ++i;
      }
}

/// Each channel's magnitude as a share of the largest. Where the tensors disagree, they split the loss.
std::optional<std::vector<float>> channelShares(const Observations& seen, SubgraphId subgraph,
                                                const ChannelRegion& region, size_t count) {
  constexpr float leastShare = 1.0F / 64;
  std::vector<float> least(count, 1), most(count);
  for (const TensorId tensor : region.tensors) {
    const auto found = seen.find({subgraph, tensor});
    if (found == seen.end() || found->second.isWild || found->second.channels.size() != count) return std::nullopt;
    const Observed& each = found->second;
    // A channel that RELU6 cuts must stay as it is.
    const float whole = region.endsAtSix ? std::max(each.range.magnitude(), 6.0F) : each.range.magnitude();
    for (size_t i = 0; i < count && whole > 0; ++i) {
      const float share = std::max(each.channels[i].magnitude() / whole, leastShare);
      most[i] = std::max(most[i], share);
      least[i] = std::min(least[i], share);
    }
  }
  std::vector<float> shares = most;
  for (size_t i = 0; i < count && !region.endsAtSix; ++i) shares[i] = std::sqrt(least[i] * most[i]);
  return shares;
}

}  // namespace

void foldFactors(Model& model, UsefulRanges& useful) {
  for (const SubgraphId id : model.subgraphs.ids()) {
    GraphWriter writer(model, id);
    std::map<OperatorId, int> folded;
    for (const ChannelRegion& region : findChannelRegions(writer)) {
      if (region.multipliers.size() != 1 || region.endsAtSix) continue;
      const Operator op = writer.graph.operators[region.multipliers[0]];
      const int constant = writer.isConstant(op.inputs[0]) ? 0 : 1;
      const Array values = writer.value(op.inputs[constant]);
      std::vector<float> inverses(writer[op.outputs[0]].shape.back());
      for (size_t i = 0; i < inverses.size(); ++i) inverses[i] = 1 / values.values<float>()[i % values.size()];
      // Another multiplier that took these factors could not be folded afterwards.
      const auto isFolded = [&](const Absorber& absorber) { return folded.contains(absorber.op); };
      if (!std::ranges::all_of(inverses, [](float inverse) { return inverse > 0 && std::isfinite(inverse); }) ||
          std::ranges::any_of(region.absorbers, isFolded))
        continue;
      scaleWithRanges(writer, region, inverses, useful);
      folded[region.multipliers[0]] = 1 - constant;
    }
    for (const OperatorId op : writer.graph.order) {
      writer.followForwards(op);
      if (folded.contains(op))
        writer.forward(writer.graph.operators[op].outputs[0], writer.graph.operators[op].inputs[folded[op]]);
      else
        writer.keep(op);
    }
    writer.finish();
  }
}

void equalizeChannels(Model& model, const Observations& seen, UsefulRanges& useful) {
  // Going only most of the way leaves a quiet channel room for louder samples than these.
  constexpr float strength = 0.85F;
  for (const SubgraphId id : model.subgraphs.ids()) {
    GraphWriter writer(model, id);
    for (const ChannelRegion& region : findChannelRegions(writer)) {
      std::optional<std::vector<float>> factors =
          channelShares(seen, id, region, writer[region.tensors[0]].shape.back());
      if (!factors) continue;
      for (float& factor : *factors) factor = factor > 0 ? std::pow(factor, -strength) : 1;
      scaleWithRanges(writer, region, *factors, useful);
    }
    for (const OperatorId op : writer.graph.order) writer.keep(op);
    writer.finish();
  }
}

}  // namespace flatlens

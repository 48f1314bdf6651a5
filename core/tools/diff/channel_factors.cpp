#include "core/tools/diff/channel_factors.h"

#include "core/model/connections.h"
#include "core/rewrite/float_twin.h"
#include "core/rewrite/hard_swish.h"
#include "core/tools/check/validator.h"
#include "core/tools/quantize/channel_regions.h"
#include "core/tools/quantize/rounding.h"

namespace flatlens {
namespace {

/// Scales one subgraph of a side's float twin, region after region, to the weights of the other side.
class FactorFinder {
 public:
  FactorFinder(const Comparison& comparison, const SubgraphMatch& match, Side side, Model& twin)
      : side_(side),
        other_(comparison.model(opposite(side))),
        match_(match),
        otherGraph_(other_.subgraphs[match.ids[opposite(side)]]),
        otherConnections_(otherGraph_),
        writer_(twin, match.ids[side]) {}

  std::map<TensorRef, std::vector<float>> run() {
    const std::vector<ChannelRegion> regions = findChannelRegions(writer_);
    std::map<OperatorId, const ChannelRegion*> written;
    for (const ChannelRegion& region : regions)
      for (const Absorber& absorber : region.absorbers)
        if (!absorber.divides) written[absorber.op] = &region;

    const std::vector<double> before = misfits();
    std::map<TensorRef, std::vector<float>> found;
    std::set<const ChannelRegion*> seen;
    for (const OperatorId op : writer_.graph.order) {
      const ChannelRegion* region = written.contains(op) ? written[op] : nullptr;
      if (!region || !seen.insert(region).second) continue;
      const std::optional<std::vector<float>> factors = fit(*region, op);
      // Rounding the weights explains as much.
      const auto isNearOne = [](float factor) { return std::abs(factor - 1) < 0.01F; };
      if (!factors || std::ranges::all_of(*factors, isNearOne)) continue;
      scaleRegion(writer_, *region, *factors);
      for (const TensorId tensor : region->tensors) found[{writer_.id, tensor}] = *factors;
    }
    // A factor that is undone brings two layers nearer to the others. One that is not only moves the misfit to the
    // next.
    int gained = 0;
    const std::vector<double> after = misfits();
    for (size_t i = 0; i < after.size(); ++i) gained += (after[i] < before[i] / 2) - (after[i] > before[i] * 2);
    if (gained < 2) found.clear();
    return found;
  }

 private:
  /// The real values of the other side's constant in that place.
  std::optional<Array> otherConstant(OperatorId id, size_t input) const {
    const Operator& op = writer_.graph.operators[id];
    const Operator* partner = otherGraph_.operators.find(match_.operators.partner(side_, id));
    if (!partner)
      partner = otherGraph_.operators.find(otherConnections_.producer(match_.tensors.partner(side_, op.outputs[0])));
    if (!partner || partner->type() != op.type() || input >= partner->inputs.size()) return std::nullopt;
    const TensorRef ref{match_.ids[opposite(side_)], partner->inputs[input]};
    const Tensor* tensor = other_.find(ref);
    if (!tensor || !other_.isConstant(*tensor) || !holdsRealValues(tensor->type)) return std::nullopt;
    return RealValues(other_, ref, decodeConstant(other_, *tensor)).toFloat32();
  }

  /// By least squares, over the constants with which that operator writes the region.
  std::optional<std::vector<float>> fit(const ChannelRegion& region, OperatorId op) const {
    const int64_t channels = writer_[region.tensors[0]].shape.back();
    std::vector<double> products(channels), squares(channels);
    for (const Absorber& absorber : region.absorbers) {
      if (absorber.op != op || absorber.divides) continue;
      const Array own = writer_.value(writer_.graph.operators[op].inputs[absorber.input]);
      std::optional<Array> other = otherConstant(op, absorber.input);
      // The other side has folded such a multiplication into the next layers.
      if (!other && std::ranges::count(region.multipliers, op) > 0) other = Array::of<float>({}, {1});
      if (!other || (own.size() != other->size() && own.size() != 1 && other->size() != 1)) return std::nullopt;
      const std::span<const float> a = own.values<float>(), b = other->values<float>();
      const int64_t run = std::max<int64_t>(channelRun(absorber, own.shape(), channels), 1);
      for (int64_t i = 0; i < std::max(own.size(), channels); ++i) {
        products[i / run % channels] += double{a[i % a.size()]} * b[i % b.size()];
        squares[i / run % channels] += double{a[i % a.size()]} * a[i % a.size()];
      }
    }
    std::vector<float> factors(channels);
    for (int64_t i = 0; i < channels; ++i) {
      const auto factor = static_cast<float>(products[i] / squares[i]);
      factors[i] = std::isnormal(factor) && factor > 0 ? factor : 1;
    }
    return factors;
  }

  /// For each layer's weights, their squared distance from the other side's.
  std::vector<double> misfits() const {
    std::vector<double> distances;
    for (const OperatorId op : writer_.graph.order) {
      const std::vector<TensorId>& inputs = writer_.graph.operators[op].inputs;
      if (!isWeightedLayer(writer_.model, {writer_.id, op})) continue;
      const std::optional<Array> other = otherConstant(op, 1);
      const Array own = writer_.reals(inputs[1]);
      double& distance = distances.emplace_back();
      if (!other || other->size() != own.size()) continue;
      for (size_t i = 0; const float weight : other->values<float>())
        distance += std::pow(weight - own.values<float>()[i++], 2);
    }
    return distances;
  }

  Side side_;
  const Model& other_;
  const SubgraphMatch& match_;
  const Subgraph& otherGraph_;
  Connections otherConnections_;
  GraphWriter writer_;
};

}  // namespace

ChannelFactors::ChannelFactors(const Comparison& comparison)
    : comparison_(comparison), side_(hasQuantizedActivations(comparison.model(SideB)) ? SideA : SideB) {
  const Model &own = comparison.model(side_), &other = comparison.model(opposite(side_));
  if (mixesLayouts(own, other) || !hasQuantizedActivations(other) ||
      std::ranges::count(comparison.changes, ChangeKind::Weights, &Change::kind) < 2 ||
      std::ranges::count(checkModel(own), Severity::Error, &Problem::severity) > 0)
    return;
  try {
    Model twin = floatTwin(own);
    // Factors pass through a HARD_SWISH where the other side has written it out.
    replaceOperators(twin, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
      const EntityRef partner = comparison.matching.partner(side_, OperatorRef{writer.id, id});
      const auto* ref = std::get_if<OperatorRef>(&partner);
      return (!ref || other[*ref].type() != op.type()) && writeHardSwishAsProduct(writer, op, true);
    });
    for (const SubgraphMatch& match : comparison.matching.subgraphs())
      factors_.merge(FactorFinder(comparison, match, side_, twin).run());
    std::erase_if(factors_, [&](const auto& entry) { return !own.find(entry.first); });
    // The twin has no conversions.
    for (const SubgraphId id : own.subgraphs.ids())
      for (const OperatorId opId : own.subgraphs[id].order)
        if (const Operator& op = own[OperatorRef{id, opId}];
            (opSpec(op).has(Trait::Quantizes) || opSpec(op).has(Trait::Dequantizes)) &&
            factors_.contains({id, op.inputs[0]}))
          factors_[{id, op.outputs[0]}] = factors_[{id, op.inputs[0]}];
  } catch (const Error&) {
    // Running the models names what is wrong with them.
    factors_.clear();
  }
}

ArrayPtr ChannelFactors::forOtherSide(Side side, Both<TensorRef> tensors, const ArrayPtr& value) const {
  if (!value || !has(tensors)) return value;
  const std::vector<float>& factors = factors_.at(tensors[side_]);
  Array reals = RealValues(comparison_.model(side), tensors[side], *value).toFloat32().clone();
  for (size_t i = 0; float& real : reals.writable<float>()) {
    const float factor = factors[i++ % factors.size()];
    real = side == side_ ? real * factor : real / factor;
  }
  return share(std::move(reals));
}

}  // namespace flatlens

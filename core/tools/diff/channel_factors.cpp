#include "core/tools/diff/channel_factors.h"

#include "core/model/connections.h"
#include "core/rewrite/float_twin.h"
#include "core/rewrite/hard_swish.h"
#include "core/tools/quantize/channel_regions.h"
#include "core/tools/quantize/rounding.h"

namespace flatlens {
namespace {

/// Scales one subgraph of A's float twin, region after region, to the weights of B.
class FactorFinder {
 public:
  FactorFinder(const Comparison& comparison, const SubgraphMatch& match, Model& twin)
      : b_(comparison.model(SideB)),
        match_(match),
        graphOfB_(b_.subgraphs[match.ids[SideB]]),
        connectionsOfB_(graphOfB_),
        writer_(twin, match.ids[SideA]) {}

  std::map<TensorRef, std::vector<float>> run() {
    const std::vector<ChannelRegion> regions = findChannelRegions(writer_);
    std::map<OperatorId, const ChannelRegion*> written;
    for (const ChannelRegion& region : regions)
      for (const Absorber& absorber : region.absorbers)
        if (!absorber.divides) written[absorber.op] = &region;

    const std::vector<double> before = misfits();
    std::map<TensorRef, std::vector<float>> found;
    for (const OperatorId op : writer_.graph.order) {
      const ChannelRegion* region = written.contains(op) ? written[op] : nullptr;
      if (!region || found.contains({writer_.id, region->tensors[0]})) continue;
      const std::optional<std::vector<float>> factors = fit(*region, op);
      if (!factors) continue;
      scaleRegion(writer_, *region, *factors);
      for (const TensorId tensor : region->tensors) found[{writer_.id, tensor}] = *factors;
    }
    // A factor that is undone brings two layers nearer to B's. One that is not only moves the misfit to the next.
    int gained = 0;
    for (size_t i = 0; const double after : misfits()) gained += (after < before[i] / 2) - (after > before[i] * 2), ++i;
    if (gained < 2) found.clear();
    return found;
  }

 private:
  /// The real values of B's constant in that place, if it has as many.
  std::optional<Array> constantOfB(OperatorId id, size_t input) const {
    const Operator& op = writer_.graph.operators[id];
    const Operator* partner = graphOfB_.operators.find(match_.operators.partner(SideA, id));
    if (!partner)
      partner = graphOfB_.operators.find(connectionsOfB_.producer(match_.tensors.partner(SideA, op.outputs[0])));
    if (!partner || partner->type() != op.type() || input >= partner->inputs.size()) return std::nullopt;
    const TensorRef ref{match_.ids[SideB], partner->inputs[input]};
    const Tensor* tensor = b_.find(ref);
    if (!tensor || !b_.isConstant(*tensor) || !holdsRealValues(tensor->type)) return std::nullopt;
    return RealValues(b_, ref, decodeConstant(b_, *tensor)).toFloat32();
  }

  /// By least squares, over the constants with which that operator writes the region.
  std::optional<std::vector<float>> fit(const ChannelRegion& region, OperatorId op) const {
    const int64_t channels = writer_[region.tensors[0]].shape.back();
    std::vector<double> products(channels), squares(channels);
    for (const Absorber& absorber : region.absorbers) {
      if (absorber.op != op || absorber.divides) continue;
      const Array own = writer_.value(writer_.graph.operators[op].inputs[absorber.input]);
      std::optional<Array> other = constantOfB(op, absorber.input);
      // B has folded such a multiplication into the next layers.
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

  /// For each layer's weights, their squared distance from B's.
  std::vector<double> misfits() const {
    std::vector<double> distances;
    for (const OperatorId op : writer_.graph.order) {
      const std::vector<TensorId>& inputs = writer_.graph.operators[op].inputs;
      if (!isWeightedLayer(writer_.model, {writer_.id, op})) continue;
      const std::optional<Array> other = constantOfB(op, 1);
      const Array own = writer_.reals(inputs[1]);
      double& distance = distances.emplace_back();
      if (!other || other->size() != own.size()) continue;
      for (size_t i = 0; const float weight : other->values<float>())
        distance += std::pow(weight - own.values<float>()[i++], 2);
    }
    return distances;
  }

  const Model& b_;
  const SubgraphMatch& match_;
  const Subgraph& graphOfB_;
  Connections connectionsOfB_;
  GraphWriter writer_;
};

}  // namespace

ChannelFactors::ChannelFactors(const Comparison& comparison) : a_(comparison.model(SideA)) {
  const Model& b = comparison.model(SideB);
  if (mixesLayouts(a_, b) || !(hasQuantizedActivations(a_) || hasQuantizedActivations(b)) ||
      std::ranges::count(comparison.changes, ChangeKind::Weights, &Change::kind) < 2)
    return;
  try {
    Model twin = floatTwin(a_);
    // Factors pass through a HARD_SWISH where B has written it out.
    replaceOperators(twin, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
      const EntityRef partner = comparison.matching.partner(SideA, OperatorRef{writer.id, id});
      const auto* ref = std::get_if<OperatorRef>(&partner);
      return (!ref || b[*ref].type() != op.type()) && writeHardSwishAsProduct(writer, op, true);
    });
    for (const SubgraphMatch& match : comparison.matching.subgraphs())
      factors_.merge(FactorFinder(comparison, match, twin).run());
    std::erase_if(factors_, [&](const auto& entry) { return !a_.find(entry.first); });
  } catch (const Error&) {
    // Running the models names what is wrong with them.
    factors_.clear();
  }
}

ArrayPtr ChannelFactors::toB(TensorRef ofA, const ArrayPtr& value) const { return scaled(ofA, value, false); }
ArrayPtr ChannelFactors::toA(TensorRef ofA, const ArrayPtr& value) const { return scaled(ofA, value, true); }

ArrayPtr ChannelFactors::scaled(TensorRef ofA, const ArrayPtr& value, bool divides) const {
  const auto found = factors_.find(ofA);
  if (!value || found == factors_.end()) return value;
  const std::vector<float>& factors = found->second;
  Array reals = RealValues(a_, ofA, *value).toFloat32().clone();
  for (size_t i = 0; float& real : reals.writable<float>()) {
    const float factor = factors[i++ % factors.size()];
    real = divides ? real / factor : real * factor;
  }
  return share(std::move(reals));
}

}  // namespace flatlens

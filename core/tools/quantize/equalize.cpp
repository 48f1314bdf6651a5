#include "core/tools/quantize/equalize.h"

#include "core/kernels/fused_activation.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/disjoint_sets.h"
#include "core/rewrite/graph_writer.h"
#include "core/tools/quantize/rounding.h"

namespace flatlens {
namespace {

/// A constant input that takes a factor for each channel of a region, or its inverse.
struct Absorber {
  OperatorId op;
  int input;
  int axis;  ///< from the end if negative
  bool divides;
};

/// Tensors whose channels must all get the same factors.
struct Region {
  std::vector<TensorId> tensors;
  std::vector<Absorber> absorbers;
  std::vector<OperatorId> multipliers;  ///< those of its producers that only multiply by a constant
  bool isBlocked = false;
  bool endsAtSix = false;
};

class RegionFinder {
 public:
  RegionFinder(GraphWriter& writer)
      : writer_(writer), sets_(writer.graph.tensors.idLimit()), reads_(countReads(writer.graph)) {
    for (const SubgraphId id : writer.model.subgraphs.ids())
      for (const TensorId tensor : writer.model.subgraphs[id].tensors.ids())
        ++bufferUses_[writer.model[TensorRef{id, tensor}].buffer];
    for (const OperatorId op : writer.graph.order)
      if (!takeLayer(op) && !takePair(op) && !takePassage(op)) {
        block(writer.graph.operators[op].inputs);
        block(writer.graph.operators[op].outputs);
      }
    block(writer.graph.inputs);
    block(writer.graph.outputs);
  }

  std::vector<Region> regions() {
    std::map<size_t, Region> merged;
    for (const auto& [tensor, own] : own_) {
      Region& region = merged[sets_.find(tensor.value)];
      region.tensors.push_back(tensor);
      std::ranges::copy(own.absorbers, std::back_inserter(region.absorbers));
      std::ranges::copy(own.multipliers, std::back_inserter(region.multipliers));
      region.isBlocked |= own.isBlocked || channels(tensor) == 0;
      region.endsAtSix |= own.endsAtSix;
    }
    std::vector<Region> open;
    for (auto& [root, region] : merged)
      if (!region.isBlocked) open.push_back(std::move(region));
    return open;
  }

 private:
  int32_t channels(TensorId id) const {
    const Tensor& tensor = writer_[id];
    const bool fits =
        tensor.type == ElementType::Float32 && tensor.shape.size() > 1 && !tensor.isVariable && !writer_.isConstant(id);
    return fits && !isDynamicAxis(tensor, tensor.shape.size() - 1) ? tensor.shape.back() : 0;
  }

  /// Changing shared weights would make a copy of them.
  bool isOwnConstant(TensorId id) {
    constexpr int64_t cheapCopy = 4096;
    return writer_.isConstant(id) && writer_[id].type == ElementType::Float32 &&
           (elementCount(writer_[id].shape) <= cheapCopy ||
            (reads_[id.value] == 1 && bufferUses_[writer_[id].buffer] == 1));
  }

  void block(const std::vector<TensorId>& tensors) {
    for (const TensorId tensor : tensors)
      if (tensor) own_[tensor].isBlocked = true;
  }

  void link(TensorId a, TensorId b) {
    own_.try_emplace(a);
    own_.try_emplace(b);
    sets_.join(a.value, b.value);
  }

  Activation activationOf(const Operator& op) const {
    return static_cast<Activation>(DeclaredOp(writer_.model, writer_.graph, op).option("fused_activation_function"));
  }

  bool takeLayer(OperatorId id) {
    const Operator& op = writer_.graph.operators[id];
    const auto* form = opSpec(op).formAs<LayerForm>();
    if (!form || !isWeightedLayer(writer_.model, {writer_.id, id}) || !isOwnConstant(op.inputs[1])) return false;
    const TensorId input = op.inputs[form->operands.input];
    const bool isWhole = form->depthwise || writer_[op.inputs[1]].shape.back() == channels(input);
    own_[input].isBlocked |= !isWhole;
    own_[input].absorbers.push_back({id, 1, -1, true});
    Region& output = own_[op.outputs[0]];
    output.absorbers.push_back({id, 1, form->channelAxis, false});
    if (form->operands.bias < std::ssize(op.inputs) && op.inputs[form->operands.bias])
      output.absorbers.push_back({id, form->operands.bias, -1, false});
    output.endsAtSix = activationOf(op) == Activation::Relu6;
    output.isBlocked |= activationOf(op) > Activation::Relu && !output.endsAtSix;
    return true;
  }

  bool takePair(OperatorId id) {
    const Operator& op = writer_.graph.operators[id];
    const bool multiplies = opSpec(op).has(Trait::Multiplies);
    if ((!multiplies && !opSpec(op).has(Trait::Sums)) || activationOf(op) > Activation::Relu) return false;
    const TensorId output = op.outputs[0];
    const int main = writer_[op.inputs[0]].shape == writer_[output].shape && !writer_.isConstant(op.inputs[0]) ? 0 : 1;
    const TensorId input = op.inputs[main], other = op.inputs[1 - main];
    if (channels(input) != channels(output) || input == other) return false;
    const int64_t count = elementCount(writer_[other].shape);
    const bool isPerChannel =
        isOwnConstant(other) && (count == 1 || (count == channels(output) && writer_[other].shape.back() == count));
    if (multiplies && isPerChannel) {
      own_[input].absorbers.push_back({id, 1 - main, -1, true});
      own_[output].absorbers.push_back({id, 1 - main, -1, false});
      if (activationOf(op) == Activation::None && writer_[input].shape == writer_[output].shape)
        own_[output].multipliers.push_back(id);
      return true;
    }
    if (!multiplies && !isPerChannel && channels(other) != channels(output)) return false;
    link(input, output);
    if (multiplies)
      block({other});
    else if (isPerChannel)
      own_[output].absorbers.push_back({id, 1 - main, -1, false});
    else
      link(other, output);
    return true;
  }

  bool takePassage(OperatorId id) {
    const DeclaredOp op(writer_.model, {writer_.id, id});
    const OpSpec& spec = opSpec(op.op);
    if (!spec.has(Trait::ScalesByChannel) || activationOf(op.op) > Activation::Relu ||
        channels(op.op.inputs[0]) != channels(op.op.outputs[0]))
      return false;
    if (spec.category == Category::Reduce) {
      const std::vector<int32_t> axes = op.numbers(1);
      if (axes.empty() || std::ranges::count(axes, -1) + std::ranges::count(axes, op.rank(0) - 1) > 0) return false;
    }
    link(op.op.inputs[0], op.op.outputs[0]);
    block({op.op.inputs.begin() + 1, op.op.inputs.end()});
    return true;
  }

  GraphWriter& writer_;
  DisjointSets sets_;
  std::vector<int> reads_;
  std::map<BufferId, int> bufferUses_;
  std::map<TensorId, Region> own_;
};

/// Afterwards, each channel of the region's tensors is its factor times what it was.
void scaleRegion(GraphWriter& writer, const Region& region, const std::vector<float>& factors, UsefulRanges& useful) {
  const auto count = static_cast<int32_t>(factors.size());
  for (const Absorber& absorber : region.absorbers) {
    const TensorId id = writer.graph.operators[absorber.op].inputs[absorber.input];
    const Array former = writer.value(id);
    Array scaled = former.size() == 1 && count > 1
                       ? Array::of({count}, std::vector<float>(count, former.values<float>()[0]))
                       : former.clone();
    const Shape shape = scaled.rank() > 0 ? scaled.shape() : Shape{1};
    const size_t axis = (absorber.axis + shape.size()) % shape.size();
    // A depthwise layer may have several outputs for each channel.
    const int64_t run = elementCount(std::span(shape).subspan(axis)) / count;
    for (int64_t i = 0; float& weight : scaled.writable<float>()) {
      const float factor = factors[i++ / run % count];
      weight = absorber.divides ? weight / factor : weight * factor;
    }
    const bool isShared = countReads(writer.graph)[id.value] > 1;
    if (isShared)
      writer.graph.operators.edit(absorber.op).inputs[absorber.input] = writer.constant(scaled, {}, writer[id].name);
    else
      writer.setConstant(id, scaled);
  }
  for (const TensorId tensor : region.tensors)
    if (const auto limits = useful.find({writer.id, tensor}); limits != useful.end())
      for (size_t i = 0; ValueRange & limit : limits->second) {
        limit = {limit.low * factors[i], limit.high * factors[i]};
        ++i;
      }
}

/// Each channel's magnitude as a share of the largest. Where the tensors disagree, they split the loss.
std::optional<std::vector<float>> channelShares(const Observations& seen, SubgraphId subgraph, const Region& region,
                                                size_t count) {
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
    for (const Region& region : RegionFinder(writer).regions()) {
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
      scaleRegion(writer, region, inverses, useful);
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
    for (const Region& region : RegionFinder(writer).regions()) {
      std::optional<std::vector<float>> factors =
          channelShares(seen, id, region, writer[region.tensors[0]].shape.back());
      if (!factors) continue;
      for (float& factor : *factors) factor = factor > 0 ? std::pow(factor, -strength) : 1;
      scaleRegion(writer, region, *factors, useful);
    }
    for (const OperatorId op : writer.graph.order) writer.keep(op);
    writer.finish();
  }
}

}  // namespace flatlens

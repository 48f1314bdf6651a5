#include "core/tools/quantize/channel_regions.h"

#include "core/kernels/fused_activation.h"
#include "core/ops/declared_op.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/disjoint_sets.h"
#include "core/tools/quantize/rounding.h"

namespace flatlens {
namespace {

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

  std::vector<ChannelRegion> regions() {
    std::map<size_t, ChannelRegion> merged;
    for (const auto& [tensor, own] : own_) {
      ChannelRegion& region = merged[sets_.find(tensor.value)];
      region.tensors.push_back(tensor);
      std::ranges::copy(own.absorbers, std::back_inserter(region.absorbers));
      std::ranges::copy(own.multipliers, std::back_inserter(region.multipliers));
      region.isBlocked |= own.isBlocked || channels(tensor) == 0;
      region.endsAtSix |= own.endsAtSix;
    }
    std::vector<ChannelRegion> open;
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
    ChannelRegion& output = own_[op.outputs[0]];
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
  std::map<TensorId, ChannelRegion> own_;
};

}  // namespace

std::vector<ChannelRegion> findChannelRegions(GraphWriter& writer) { return RegionFinder(writer).regions(); }

int64_t channelRun(const Absorber& absorber, const Shape& constant, int64_t channels) {
  if (constant.empty()) return 1;
  // A depthwise layer may have several outputs for each channel.
  return elementCount(std::span(constant).subspan((absorber.axis + constant.size()) % constant.size())) / channels;
}

void scaleRegion(GraphWriter& writer, const ChannelRegion& region, const std::vector<float>& factors) {
  const auto count = static_cast<int32_t>(factors.size());
  for (const Absorber& absorber : region.absorbers) {
    const TensorId id = writer.graph.operators[absorber.op].inputs[absorber.input];
    const Array former = writer.value(id);
    Array scaled = former.size() == 1 && count > 1
                       ? Array::of({count}, std::vector<float>(count, former.values<float>()[0]))
                       : former.clone();
    const int64_t run = channelRun(absorber, scaled.shape(), count);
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
}

}  // namespace flatlens

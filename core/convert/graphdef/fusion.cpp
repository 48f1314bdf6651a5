#include "core/convert/graphdef/fusion.h"

#include <unordered_map>
#include <unordered_set>

namespace flatlens::lowering {
namespace {

constexpr std::string_view activationField = "fused_activation_function";

/// Where a layer has its operands, and the shape that lays one number per channel along its weights.
struct LayerLayout {
  std::string_view type;
  size_t bias;
  int outputRank;
  std::vector<int32_t> channelShape;
};

const LayerLayout* layoutOf(const Step& step) {
  static const std::vector<LayerLayout> layouts{{"CONV_2D", 2, 4, {-1, 1, 1, 1}},
                                                {"DEPTHWISE_CONV_2D", 2, 4, {-1}},
                                                {"TRANSPOSE_CONV", 3, 4, {-1, 1, 1, 1}},
                                                {"FULLY_CONNECTED", 2, 2, {-1, 1}}};
  const auto found = std::ranges::find(layouts, step.type, &LayerLayout::type);
  return found == layouts.end() ? nullptr : &*found;
}

Values everythingReadBy(const Step& step) {
  Values read = step.inputs;
  for (const Body& body : step.bodies) read.insert(read.end(), body.results.begin(), body.results.end());
  return read;
}

class Fuser {
 public:
  explicit Fuser(Draft& draft) : draft_(draft) {}

  void run(const Body& graph) {
    std::vector<Step*> steps;
    std::unordered_set<const Step*> seen;
    for (Values pending = graph.results; !pending.empty();) {
      Value* value = pending.back();
      pending.pop_back();
      ++readers_[value];
      if (!value->step || !seen.insert(value->step).second) continue;
      steps.push_back(value->step);
      std::ranges::copy(everythingReadBy(*value->step), std::back_inserter(pending));
    }
    std::ranges::sort(steps, {}, [](const Step* step) { return step->outputs[0]->serial; });
    for (Step* step : steps) {
      if (step->type == "RELU" || step->type == "RELU6") fuseActivation(*step);
      if (step->type == "ADD" || step->type == "MUL") fuseConstant(*step, step->inputs[0]->constant ? 1 : 0);
      if (step->type == "SUB") fuseConstant(*step, 0);
    }
  }

 private:
  /// The step that computes an input, if `step` can take its place and nothing follows its arithmetic yet.
  const Step* absorbable(const Step& step, size_t input) {
    const Value* value = step.inputs[input];
    const Step* source = value->step;
    const bool alone = source && readers_[value] == 1 && value->region == step.outputs[0]->region;
    const bool open = alone && source->type != "CONCATENATION" && source->options &&
                      source->options.type()->find(activationField) && source->options.integer(activationField) == 0;
    return open && value->element() == ElementType::Float32 ? source : nullptr;
  }

  /// The step keeps its output, whose name is that of the last node fused.
  static void absorb(Step& step, const Step& source) {
    step.type = source.type;
    step.inputs = source.inputs;
    step.options = source.options;
  }

  void fuseActivation(Step& step) {
    const Step* source = absorbable(step, 0);
    if (!source) return;
    const int64_t activation = enumType("ActivationFunctionType").find(step.type)->value;
    absorb(step, *source);
    step.options.setInteger(activationField, activation);
  }

  void fuseConstant(Step& step, size_t input) {
    const Step* layer = absorbable(step, input);
    const LayerLayout* layout = layer ? layoutOf(*layer) : nullptr;
    Value* operand = step.inputs[1 - input];
    if (!layout || !operand->constant || operand->element() != ElementType::Float32) return;
    Value* weights = layer->inputs[1];
    Value* bias = layer->inputs[layout->bias];
    const Array& numbers = *operand->constant;
    const bool perChannel =
        numbers.size() == 1 || (numbers.size() == bias->constant->size() && numbers.shape().back() == numbers.size());
    const bool scales = step.type == "MUL";
    if (!perChannel || numbers.rank() > layout->outputRank || (scales && !weights->constant)) return;

    const auto combine = [&](Value* target, const std::vector<int32_t>& shape, const std::string& name) {
      Value* combined = draft_.emit(step.type, {target, draft_.reshape(operand, draft_.integers(shape))});
      combined->name = name;
      return combined;
    };
    if (scales) weights = combine(weights, layout->channelShape, weights->name);
    bias = combine(bias, {-1}, scales ? bias->name : operand->name);
    absorb(step, *layer);
    step.inputs[1] = weights;
    step.inputs[layout->bias] = bias;
  }

  Draft& draft_;
  std::unordered_map<const Value*, int> readers_;
};

}  // namespace

void fuseSteps(Draft& draft, const Body& graph) { Fuser(draft).run(graph); }

}  // namespace flatlens::lowering

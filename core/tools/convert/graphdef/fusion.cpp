#include <unordered_map>
#include <unordered_set>

#include "core/ops/tflite/layers/layer.h"
#include "core/tools/convert/graphdef/draft.h"

namespace flatlens::lowering {
namespace {

constexpr std::string_view activationField = "fused_activation_function";

/// Of the layers that a TensorFlow graph is converted to, those that take a bias and an activation.
const LayerForm* biasedForm(const Step& step) {
  const LayerForm* form = opSpec(step.type).formAs<LayerForm>();
  return form && form->activates && form->hybrid != LayerForm::Hybrid::Never ? form : nullptr;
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
    const LayerForm* form = layer ? biasedForm(*layer) : nullptr;
    Value* operand = step.inputs[1 - input];
    if (!form || !operand->constant || operand->element() != ElementType::Float32) return;
    Value* weights = layer->inputs[1];
    Value* bias = layer->inputs[form->operands.bias];
    const Array& numbers = *operand->constant;
    const bool perChannel =
        numbers.size() == 1 || (numbers.size() == bias->constant->size() && numbers.shape().back() == numbers.size());
    const bool scales = step.type == "MUL";
    const int rank = form->product ? 2 : 4;
    if (!perChannel || numbers.rank() > rank || (scales && !weights->constant)) return;

    const auto combine = [&](Value* target, const std::vector<int32_t>& shape, const std::string& name) {
      Value* combined = draft_.emit(step.type, {target, draft_.reshape(operand, draft_.integers(shape))});
      combined->name = name;
      return combined;
    };
    std::vector<int32_t> alongChannels(form->channelAxis == 0 ? rank : 1, 1);
    alongChannels.front() = -1;
    if (scales) weights = combine(weights, alongChannels, weights->name);
    bias = combine(bias, {-1}, scales ? bias->name : operand->name);
    absorb(step, *layer);
    step.inputs[1] = weights;
    step.inputs[form->operands.bias] = bias;
  }

  Draft& draft_;
  std::unordered_map<const Value*, int> readers_;
};

}  // namespace

void fuseSteps(Draft& draft, const Body& graph) { Fuser(draft).run(graph); }

}  // namespace flatlens::lowering

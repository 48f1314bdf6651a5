#include "core/ops/executorch/recipe.h"

#include <mutex>

#include "core/ops/declared_op.h"

namespace flatlens::et {
namespace {

class RecipeRunner {
 public:
  RecipeRunner(Recipe recipe, KernelSet kernels)
      : recipe_(std::move(recipe)), kernels_(kernels), prepared_(recipe_.steps.size()) {
    for (const Recipe::Slot& slot : recipe_.slots) constants_.push_back(slot.literal);
  }

  void operator()(KernelCall& call) {
    bool isFirst = false;
    {
      const std::scoped_lock lock(firstRun_);
      if (isFirst = !hasRun_; isFirst) run(call, true);
      hasRun_ = true;
    }
    if (!isFirst) run(call, false);
  }

 private:
  void run(KernelCall& call, bool isFirst) {
    std::vector<ArrayPtr> values = constants_;
    const auto keep = [&](Term term, ArrayPtr value) {
      if (isFirst && recipe_.slots[term.value].isConstant) constants_[term.value] = value;
      values[term.value] = std::move(value);
    };
    const auto valueOf = [&](Term term) {
      if (term && !values[term.value]) keep(term, share(call.value(term.value)));
      return term ? values[term.value] : nullptr;
    };
    for (size_t i = 0; i < recipe_.steps.size(); ++i) {
      const Recipe::Step& step = recipe_.steps[i];
      if (values[step.output.value]) continue;
      std::vector<ArrayPtr> inputs;
      std::ranges::transform(step.inputs, std::back_inserter(inputs), valueOf);
      keep(step.output, step.native ? runNative(i, values, call, isFirst) : share(step.own(inputs)));
    }
    for (int i = 0; i < call.outputCount(); ++i) call.setOutput(i, *valueOf(recipe_.results[i]));
  }

  ArrayPtr runNative(size_t index, const std::vector<ArrayPtr>& values, KernelCall& whole, bool isFirst) {
    const Recipe::Step& step = recipe_.steps[index];
    std::vector<Operand> operands;
    const OpContext context = recipe_.contextOf(step, values, operands);
    const auto ofPart = whole.variant().ofPart;
    // PyTorch keeps infinities, which TFLite would turn into the largest float.
    const KernelVariant variant =
        ofPart ? ofPart({recipe_.parts, context.ref()}) : KernelVariant{.limiting = Limiting::Open};
    const OutputTypes types{recipe_.slots[step.output.value].type};
    const KernelSetup setup(context, types, variant);
    const Evaluate fresh = prepared_[index] ? Evaluate() : prepareKernel(setup, kernels_);
    if (isFirst && fresh && !setup.readVaryingValue()) prepared_[index] = fresh;
    ArrayPtr output;
    KernelCall call(setup, {&output, 1}, whole.resources(), whole.threads());
    (fresh ? fresh : prepared_[index])(call);
    return output;
  }

  const Recipe recipe_;
  const KernelSet kernels_;
  std::mutex firstRun_;
  bool hasRun_ = false;
  // Only the first run writes these.
  std::vector<Evaluate> prepared_;
  std::vector<ArrayPtr> constants_;
};

}  // namespace

OpContext Recipe::contextOf(const Step& step, const std::vector<ArrayPtr>& values,
                            std::vector<Operand>& operands) const {
  const OperatorRef ref{SubgraphId(0), step.native};
  for (const Term term : step.inputs) {
    Operand& operand = operands.emplace_back();
    if (!term) continue;
    const Slot& slot = slots[term.value];
    operand = {&parts[TensorRef{ref.subgraph, term}], &slot.type,
               (values.empty() ? slot.literal : values[term.value]).get(), slot.isConstant};
  }
  return {parts, ref, opSpec(parts[ref]), operands};
}

Evaluate evaluatorOf(Recipe recipe, KernelSet kernels) {
  return [runner = std::make_shared<RecipeRunner>(std::move(recipe), kernels)](KernelCall& call) { (*runner)(call); };
}

}  // namespace flatlens::et

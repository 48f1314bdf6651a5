// Finds out which operators can have the form that a recipe wants.

#include <deque>

#include "core/analysis/tensor_statistics.h"
#include "core/model/connections.h"
#include "core/ops/kernel.h"
#include "core/ops/state_names.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/check/validator.h"
#include "core/tools/quantize/scale_groups.h"
#include "core/tools/quantize/stored_weights.h"

namespace flatlens {
namespace {

using Refusals = std::map<OperatorRef, std::string>;

/// Takes the next form that a runtime is more likely to have. False when the operator is float already.
bool fallBack(OperatorRecipe& recipe, const Model& model, OperatorRef ref, const std::string& why) {
  const OpSpec& spec = opSpec(model[ref]);
  const bool hasWeights = recipe.weights.bits <= 8 && (!recipe.isInteger() || isWeightedLayer(model, ref));
  if (recipe.blockSize > 0)
    recipe.blockSize = 0;
  else if (hasWeights && recipe.weights.bits == 4)
    recipe.weights.bits = 8;
  else if (hasWeights && recipe.weights.perChannel)
    recipe.weights.perChannel = false;
  else if (recipe.isInteger() && !recipe.tiesScales &&
           (spec.category == Category::Activation || spec.category == Category::Lookup) && !spec.fixedOutput)
    recipe.tiesScales = true;
  else if (recipe.isInteger() || recipe.weights.bits != OperatorRecipe::floatBits)
    recipe = {.whyFloat = recipe.whyFloat.empty() ? why : recipe.whyFloat};
  else
    return false;
  return true;
}

Refusals refusalsOfTarget(const QuantizedModel& quantized, const Target& target) {
  Refusals refusals;
  for (const Problem& problem : checkModel(quantized.model, {}, target))
    if (const auto* op = std::get_if<OperatorRef>(&problem.where);
        op && (problem.severity == Severity::Error || problem.code == "operand-mismatch"))
      refusals.try_emplace(*op,
                           problem.message.substr(std::min(problem.message.find(": ") + 2, problem.message.size())));
  return refusals;
}

/// Whether the operator gave what its float form gives for the same real inputs, within a few steps.
bool computesItsFloatForm(const Model& floats, const KernelSetup& op, std::span<const ArrayPtr> outputs) {
  const auto realsOf = [&](TensorId id, const Array& value) {
    const TensorRef tensor{op.ref().subgraph, id};
    return op.model()[tensor].quantization.isAffine() ? RealValues(op.model(), tensor, value).toFloat32() : value;
  };
  std::deque<Array> values;
  std::vector<Operand> operands(floats[op.ref()].inputs.size());
  for (int i = 0; i < std::ssize(operands); ++i) {
    const Tensor* declared = floats.find(TensorRef{op.ref().subgraph, floats[op.ref()].inputs[i]});
    if (!declared) continue;
    const Array& value =
        values.emplace_back(isFloat(declared->type) ? realsOf(op.op().inputs[i], op.value(i)) : op.value(i));
    operands[i] = {declared, &value.arrayType(), &value};
  }
  const OpContext context(floats, op.ref(), op.spec(), operands);
  const std::vector<ArrayPtr> expected = evaluateOnce(context, inferOutputs(context));
  for (int i = 0; i < std::ssize(outputs); ++i) {
    const Tensor& output = op.declaredOutput(i);
    const bool isScaled = isQuantizedActivation(output) && expected[i]->type() == ElementType::Float32;
    const Array wanted = isScaled ? roundTripped(*expected[i], output.quantization, output.type) : *expected[i];
    OutputDistance distance;
    distance.add(0, wanted, realsOf(op.op().outputs[i], *outputs[i]));
    if (distance.noise() > 0.01 && distance.largest > (isScaled ? 3 * output.quantization.scale() : 0)) return false;
  }
  return true;
}

/// Some kernels take integers but work on the stored values, so only a run tells.
Refusals refusalsOfRuns(const Model& floats, const Model& quantized, const Recipe& recipe, const Target& target,
                        const Trials& trials, const Progress& progress) {
  Refusals refusals;
  std::mutex mutex;
  const auto refuse = [&](OperatorRef ref, const std::string& why) {
    const std::scoped_lock lock(mutex);
    refusals.try_emplace(ref, why);
  };
  forEachTrial(
      std::make_shared<const Model>(quantized), target, trials.few(2),
      [&](Machine& machine, size_t, int) {
        std::set<OperatorRef> tried;
        machine.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
          const auto found = recipe.operators.find(op.ref());
          if (found == recipe.operators.end() || !found->second.isInteger() || op.spec().hasEffects ||
              op.spec().formAs<LayerForm>() || !tried.insert(op.ref()).second)
            return;
          if (!computesItsFloatForm(floats, op, outputs))
            refuse(op.ref(), "its integer kernel does not give the float one's results");
        });
        try {
          machine.run(progress.stop);
        } catch (const RunError& error) {
          refuse(error.op, error.what());
        }
      },
      progress);
  return refusals;
}

/// All users of a variable need one type, and moving values between two float operators gains nothing.
void spreadFloats(const Model& model, Recipe& recipe) {
  std::map<std::string, std::vector<OperatorRecipe*>> users;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    const Connections connections(subgraph);
    const auto isFloatOperator = [&](OperatorId op) {
      return recipe.operators.contains({id, op}) && !recipe.operators[{id, op}].isInteger();
    };
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      const auto found = recipe.operators.find({id, opId});
      if (found == recipe.operators.end()) continue;
      if (opSpec(op).has(Trait::OnVariable))
        users[usedStateName(subgraph, connections, op)].push_back(&found->second);
      else if (found->second.isInteger() && sharesScale(op) &&
               isFloatOperator(connections.producer(op.inputs[opSpec(op).dataInput])) &&
               std::ranges::all_of(connections.consumers(op.outputs[0]), [&](OperatorId reader) {
                 return isFloatOperator(reader) || sharesScale(subgraph.operators[reader]);
               }))
        found->second = {.whyFloat = "it only moves the values of a float operator"};
    }
  }
  for (const auto& [name, all] : users)
    if (users.contains("") || !std::ranges::all_of(all, &OperatorRecipe::isInteger))
      for (OperatorRecipe* each : all)
        if (each->isInteger()) *each = {.whyFloat = "another user of its variable is float"};
}

}  // namespace

std::string whyAlwaysFloat(const Calibration& calibration, OperatorRef ref) {
  const Model& model = *calibration.model;
  const Operator& op = model[ref];
  const OpSpec& spec = opSpec(op);
  if (spec.call != Call::None) return "values pass between subgraphs as floats";
  if (spec.category == Category::Custom || !spec.runs()) return "it is a custom operator";
  if (spec.hasEffects && !spec.has(Trait::OnVariable) && !isPlainLstm(model, ref))
    return "flatlens makes no integer form of it";
  const auto* layer = spec.formAs<LayerForm>();
  if (layer && layer->activates && !isWeightedLayer(model, ref)) return "its weights are not constant";
  for (const auto* operands : {&op.inputs, &op.outputs})
    for (const TensorId id : *operands) {
      const Tensor* tensor = model.find(TensorRef{ref.subgraph, id});
      if (!tensor || tensor->type != ElementType::Float32) continue;
      if (model.isConstant(*tensor)) {
        const TensorStatistics statistics = tensorStatistics(decodeConstant(model, *tensor));
        if (statistics.finite() < statistics.count || std::max(-statistics.min, statistics.max) > 1e8)
          return "it has an infinite or huge constant";
        continue;
      }
      const auto found = calibration.seen.find({ref.subgraph, id});
      if (found == calibration.seen.end()) return "no sample reaches it";
      if (found->second.isWild) return "its values include infinite or huge ones";
    }
  return {};
}

Model applyWithFallbacks(const Calibration& calibration, Recipe& recipe, const Target& target, const Trials& trials,
                         const Progress& progress) {
  while (true) {
    progress.throwIfCancelled();
    spreadFloats(*calibration.model, recipe);
    QuantizedModel quantized = applyRecipe(calibration, recipe);
    const auto fallBackAll = [&](const Refusals& refusals) {
      bool changed = false;
      for (const auto& [where, why] : refusals) {
        const OperatorRef ref = quantized.addedFor.contains(where) ? quantized.addedFor[where] : where;
        if (const auto found = recipe.operators.find(ref); found != recipe.operators.end())
          changed |= fallBack(found->second, *calibration.model, ref, why);
      }
      return changed;
    };
    if (fallBackAll(refusalsOfTarget(quantized, target))) continue;
    if (!fallBackAll(refusalsOfRuns(*calibration.model, quantized.model, recipe,
                                    targetThatRuns(quantized.model, target), trials, progress)))
      return std::move(quantized.model);
  }
}

}  // namespace flatlens

#include "core/tools/quantize/preparation.h"

#include "core/model/connections.h"
#include "core/rewrite/float_twin.h"
#include "core/rewrite/hard_swish.h"
#include "core/tools/quantize/equalize.h"
#include "core/tools/quantize/harm.h"
#include "core/tools/quantize/scale_groups.h"

namespace flatlens {
namespace {

Preparation prepareWithGates(const Model& floats, const std::set<OperatorRef>& gated, const Trials& trials,
                             const Progress& progress) {
  Model model = floats;
  UsefulRanges useful = findUsefulRanges(model);
  replaceOperators(model, [&](GraphWriter& writer, OperatorId id, const Operator& op) {
    return gated.contains({writer.id, id}) && writeHardSwishAsProduct(writer, op, true);
  });
  foldFactors(model, useful);
  equalizeChannels(model, observe(std::make_shared<const Model>(model), trials, useful, false, progress), useful);

  Preparation prepared;
  Calibration& calibration = *prepared.calibration;
  calibration.model = std::make_shared<const Model>(std::move(model));
  calibration.seen = observe(calibration.model, trials, useful, true, progress);
  const Model& equalized = *calibration.model;
  const ScaleGroups groups(
      equalized, [&](OperatorRef op) { return sharesScale(equalized[op]); },
      [](const Tensor& tensor) { return tensor.type == ElementType::Float32; });
  HarmRequest request;
  for (const auto& [tensor, seen] : calibration.seen) {
    ValueRange range;
    for (const TensorRef member : groups.membersWith(tensor))
      if (groups.isSource(member)) range.include(calibration.rangeOf(member, 8));
    // What only moves values adds no error of its own, but a mean does.
    const Subgraph& subgraph = equalized.subgraphs[tensor.subgraph];
    const Operator* producer = subgraph.operators.find(Connections(subgraph).producer(tensor.id));
    if (!seen.isWild && (groups.isSource(tensor) || opSpec(*producer).category == Category::Pool))
      request.tensors[tensor] = {.type = ElementType::Int8, .quantization = quantizationFor(range, ElementType::Int8)};
  }
  prepared.harms = measureHarms(calibration.model, trials, request, progress).tensors;

  return prepared;
}

/// For the tensors that do most harm, the outputs decide how much to clip.
Preparation withTunedRanges(Preparation prepared, const Trials& trials, const Progress& progress) {
  constexpr size_t mostTuned = 16;
  constexpr double leastHarm = 2e-4, clearGain = 0.85;
  Calibration& calibration = *prepared.calibration;
  const Model& model = *calibration.model;
  const ScaleGroups groups(
      model, [&](OperatorRef op) { return sharesScale(model[op]); },
      [](const Tensor& tensor) { return tensor.type == ElementType::Float32; });
  std::vector<TensorRef> worst;
  for (const auto& [tensor, harm] : prepared.harms) {
    const Subgraph& subgraph = model.subgraphs[tensor.subgraph];
    const std::vector<TensorRef> members = groups.membersWith(tensor);
    const bool isOnlySource =
        std::ranges::all_of(members, [&](TensorRef each) { return groups.isSource(each) == (each == tensor); });
    if (harm > leastHarm && isOnlySource && !contains(subgraph.inputs, tensor.id) &&
        !contains(subgraph.outputs, tensor.id))
      worst.push_back(tensor);
  }
  std::ranges::stable_sort(worst, std::greater(), [&](TensorRef tensor) { return prepared.harms[tensor]; });
  worst.resize(std::min(worst.size(), mostTuned));
  for (const double clippingWeight : {2.0, 16.0, 0.4, 0.08, 0.016, 0.003}) {
    HarmRequest request;
    for (const TensorRef tensor : worst)
      request.tensors[tensor] = {
          .type = ElementType::Int8,
          .quantization = quantizationFor(calibration.seen[tensor].bestRange(clippingWeight), ElementType::Int8)};
    for (const auto& [tensor, harm] : worst.empty()
                                          ? std::map<TensorRef, double>()
                                          : measureHarms(calibration.model, trials, request, progress).tensors)
      if (!calibration.tunedRanges.contains(tensor) || harm < clearGain * prepared.harms[tensor]) {
        prepared.harms[tensor] = harm;
        calibration.tunedRanges[tensor] = calibration.seen[tensor].bestRange(clippingWeight);
      }
  }

  return prepared;
}

}  // namespace

Preparation prepareForIntegers(const ModelPtr& floats, const Trials& trials, bool forSixteenBits,
                               const Progress& progress) {
  constexpr double harmWorthTwoOperators = 1e-3;
  std::set<OperatorRef> gated;
  for (const SubgraphId id : floats->subgraphs.ids())
    for (const OperatorId op : floats->subgraphs[id].order)
      if (isFloatHardSwish(floats->subgraphs[id], (*floats)[OperatorRef{id, op}])) gated.insert({id, op});
  if (forSixteenBits) return prepareWithGates(*floats, gated, trials, progress);
  Preparation plain = prepareWithGates(*floats, {}, trials, progress);
  std::erase_if(gated, [&](OperatorRef op) {
    const auto harmOf = [&](TensorId tensor) {
      return plain.harms.contains({op.subgraph, tensor}) ? plain.harms[{op.subgraph, tensor}] : 0;
    };
    return harmOf((*floats)[op].inputs[0]) + harmOf((*floats)[op].outputs[0]) < harmWorthTwoOperators;
  });
  progress.report(0.3);
  return withTunedRanges(gated.empty() ? std::move(plain) : prepareWithGates(*floats, gated, trials, progress), trials,
                         progress);
}

void roundAhead(const Calibration& calibration, const std::vector<OperatorRef>& layers, WeightFormat format,
                const Progress& progress) {
  ThreadPool pool(usableCores());
  std::atomic<size_t> next = 0;
  pool.forRanges(pool.threadCount(), [&](int64_t, int64_t) {
    // The last layers are the widest.
    for (size_t i = ++next; i <= layers.size(); i = ++next) {
      progress.throwIfCancelled();
      calibration.weightsOf(layers[layers.size() - i], format);
    }
  });
}

std::map<OperatorRef, double> harmsOfFourBits(const Calibration& calibration, const std::vector<OperatorRef>& layers,
                                              const Trials& trials, const Progress& progress) {
  roundAhead(calibration, layers, {4}, progress);
  Recipe recipe;
  for (const OperatorRef layer : layers) recipe.operators[layer] = {.weights = {4}};
  const auto rounded = std::make_shared<const Model>(floatTwin(applyRecipe(calibration, recipe).model));
  return measureHarms(calibration.model, trials, {.otherWeights = rounded, .layers = {layers.begin(), layers.end()}},
                      progress)
      .layers;
}

}  // namespace flatlens

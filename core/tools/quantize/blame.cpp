#include "core/tools/quantize/blame.h"

#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/rewrite/float_twin.h"
#include "core/tools/quantize/harm.h"
#include "core/tools/quantize/rounding.h"
#include "core/tools/quantize/scale_groups.h"

namespace flatlens {
namespace {

Blame blameOfActivation(TensorRef where, const Tensor& tensor, const Observed& seen) {
  const ValueRange has = rangeOf(tensor), best = tensor.type == ElementType::Int16 ? seen.range : seen.bestRange();
  const auto [clipping, rounding] = seen.errorsWithin(has);
  std::vector<float> magnitudes;
  magnitudes.reserve(seen.channels.size());
  for (const ValueRange& channel : seen.channels) magnitudes.push_back(channel.magnitude());
  std::ranges::sort(magnitudes);
  const bool isUnequal = magnitudes.size() > 3 && 8 * magnitudes[magnitudes.size() / 4] < magnitudes.back();
  Blame blame{where, 0, clipping > rounding ? "clipping" : isUnequal ? "unequal channels" : "coarse steps"};
  const auto [bestClipping, bestRounding] = seen.errorsWithin(best);
  if (2 * (bestClipping + bestRounding) < clipping + rounding)
    blame.fix = {"set-range", referenceText(where), fmt::format("{:.5g}", best.low), fmt::format("{:.5g}", best.high)};
  return blame;
}

/// Weights that were scaled between layers have nothing to be compared with.
bool isRoundingOf(const Array& exact, const Array& stored) {
  OutputDistance distance;
  if (exact.shape() == stored.shape()) distance.add(1, exact, stored);
  return exact.shape() == stored.shape() && distance.noise() < 0.1;
}

}  // namespace

std::vector<Blame> blameRounding(const Model& quantized, const std::map<TensorRef, Array>& exactWeights,
                                 const Trials& trials, const Progress& progress) {
  const auto rounded = std::make_shared<const Model>(floatTwin(quantized));
  Model exact = *rounded;
  HarmRequest request{.otherWeights = rounded};
  const bool isComparable = std::ranges::all_of(exactWeights, [&](const auto& entry) {
    return !exact.find(entry.first) || isRoundingOf(entry.second, decodeConstant(exact, exact[entry.first]));
  });
  for (const SubgraphId id : rounded->subgraphs.ids()) {
    const Subgraph& subgraph = rounded->subgraphs[id];
    for (const OperatorId op : subgraph.order) {
      const std::vector<TensorId>& inputs = subgraph.operators[op].inputs;
      if (!isComparable || !isWeightedLayer(*rounded, {id, op}) || !exactWeights.contains({id, inputs[1]})) continue;
      exact.edit(TensorRef{id, inputs[1]}).buffer = addBuffer(exact, exactWeights.at({id, inputs[1]}).bytes());
      request.layers.insert({id, op});
    }
    const Connections connections(subgraph);
    for (const TensorId tensor : subgraph.tensors.ids()) {
      const Operator* producer = subgraph.operators.find(connections.producer(tensor));
      const bool onlyMoves = producer && sharesScale(*producer) && opSpec(*producer).category != Category::Pool;
      if (const Tensor* stored = quantized.find(TensorRef{id, tensor});
          stored && isQuantizedActivation(*stored) && !quantized.isConstant(*stored) && !onlyMoves)
        request.tensors[{id, tensor}] = *stored;
    }
  }
  const auto model = std::make_shared<const Model>(std::move(exact));
  const Harms harms = measureHarms(model, trials, request, progress);
  const Observations seen = observe(model, trials, findUsefulRanges(*model), true, progress);
  std::vector<Blame> blames;
  for (const auto& [tensor, noise] : harms.tensors)
    if (noise > 0 && seen.contains(tensor))
      blames.emplace_back(blameOfActivation(tensor, quantized[tensor], seen.at(tensor))).outputSqnr =
          -10 * std::log10(noise);
  for (const auto& [layer, noise] : harms.layers)
    if (const TensorRef weights{layer.subgraph, (*model)[layer].inputs[1]}; noise > 0)
      blames.push_back({weights, -10 * std::log10(noise),
                        quantized[weights].quantization.scales.size() == 1 ? "unequal channels" : "coarse steps"});
  std::ranges::stable_sort(blames, {}, &Blame::outputSqnr);
  return blames;
}

}  // namespace flatlens

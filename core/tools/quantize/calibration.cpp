#include "core/analysis/tensor_statistics.h"
#include "core/model/constants.h"
#include "core/rewrite/graph_surgery.h"
#include "core/tools/quantize/recipe.h"

namespace flatlens {

ValueRange Calibration::rangeOf(TensorRef tensor, int bits) const {
  const Tensor& declared = (*model)[tensor];
  if (model->isConstant(declared)) {
    const TensorStatistics statistics = tensorStatistics(decodeConstant(*model, declared));
    return {std::min(static_cast<float>(statistics.min), 0.0F), std::max(static_cast<float>(statistics.max), 0.0F)};
  }
  const auto found = seen.find(tensor);
  if (found == seen.end()) return {};
  const ValueRange whole = found->second.range;
  // 16 bits can spare one for larger values than the samples had.
  if (bits == 16) return {2 * whole.low, 2 * whole.high};
  if (const auto tuned = tunedRanges.find(tensor); tuned != tunedRanges.end()) return tuned->second;
  const Subgraph& subgraph = model->subgraphs[tensor.subgraph];
  if (contains(subgraph.inputs, tensor.id) || contains(subgraph.outputs, tensor.id)) return whole;
  const std::scoped_lock lock(mutex_);
  if (!bestRanges_.contains(tensor)) bestRanges_[tensor] = found->second.bestRange();
  return bestRanges_[tensor];
}

const RoundedWeights& Calibration::weightsOf(OperatorRef layer, WeightFormat format) const {
  std::unique_lock lock(mutex_);
  if (const auto found = rounded_.find({layer, format}); found != rounded_.end()) return found->second;
  lock.unlock();
  const TensorRef input{layer.subgraph, (*model)[layer].inputs[opSpec((*model)[layer]).dataInput]};
  const auto rows = layerInputs.find(layer);
  RoundedWeights weights =
      roundWeights(*model, layer, format, rows == layerInputs.end() ? std::span<const float>() : rows->second,
                   seen.contains(input) ? quantizationFor(rangeOf(input, 8), ElementType::Int8) : Quantization());
  lock.lock();
  return rounded_.try_emplace({layer, format}, std::move(weights)).first->second;
}

}  // namespace flatlens

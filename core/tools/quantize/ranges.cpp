#include "core/tools/quantize/ranges.h"

#include "core/ops/kernel.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/rewrite/graph_surgery.h"

namespace flatlens {
namespace {

constexpr int binCount = 1024;
constexpr float wildMagnitude = 1e8;

/// Tries the operator on numbers from far below to far above.
std::optional<ValueRange> rangeThatMatters(const Model& model, OperatorRef ref) {
  constexpr int reach = 128;
  std::vector<float> numbers;
  for (int i = -reach; i <= reach; ++i) numbers.push_back(std::abs(i) == reach ? i * 1e3F : i / 8.0F);
  const Array probe = Array::of({toDimension(numbers.size())}, numbers);
  const Operand operand{&model[TensorRef{ref.subgraph, model[ref].inputs[0]}], &probe.arrayType(), &probe};
  try {
    const OpContext context(model, ref, opSpec(model[ref]), {&operand, 1});
    const ArrayPtr results = evaluateOnce(context, inferOutputs(context)).at(0);
    const auto isFlat = [&](size_t at, size_t end) {
      return std::abs(results->number(at) - results->number(end)) < 1e-4;
    };
    size_t low = 0, high = numbers.size() - 1;
    while (low < reach && isFlat(low + 1, 0)) ++low;
    while (high > reach && isFlat(high - 1, numbers.size() - 1)) --high;
    return ValueRange{low > 0 ? numbers[low] : -INFINITY, high + 1 < numbers.size() ? numbers[high] : INFINITY};
  } catch (const Error&) {
    return std::nullopt;
  }
}

void widenChannels(Observed& seen, const Array& value) {
  const std::span<const float> values = value.values<float>();
  const size_t width = value.rank() > 0 ? value.shape().back() : 1;
  seen.channels.resize(std::max(seen.channels.size(), width));
  std::vector<float> lows(width), highs(width), poison(width);
  for (size_t row = 0; row < values.size(); row += width)
    for (size_t i = 0; i < width; ++i) {
      lows[i] = std::min(lows[i], values[row + i]);
      highs[i] = std::max(highs[i], values[row + i]);
      poison[i] += values[row + i] * 0;
    }
  for (size_t i = 0; i < width; ++i) {
    seen.isWild |= !(poison[i] == 0) || std::max(-lows[i], highs[i]) > wildMagnitude;
    seen.channels[i].include({lows[i], highs[i]});
  }
}

void countValues(std::vector<int64_t>& counts, ValueRange range, const Array& value) {
  // Zeros go to spare bins in turn, so that neither a branch nor one busy counter slows the loop.
  counts.resize(binCount + 8);
  const float binsEach = binCount / (range.high - range.low);
  for (size_t i = 0; const float number : value.values<float>()) {
    const int bin = std::clamp(static_cast<int>((number - range.low) * binsEach), 0, binCount - 1),
              spare = binCount + static_cast<int>(++i % 8);
    ++counts[bin + (spare - bin) * static_cast<int>(number == 0)];
  }
}

/// Calls `visit(thread, tensor, value)` for each float value of each trial.
void visitValues(const ModelPtr& model, const Trials& trials,
                 const std::function<void(int, TensorRef, const Array&)>& visit, const Progress& progress) {
  std::set<TensorRef> computed;
  std::vector<TensorRef> variables;
  for (const SubgraphId id : model->subgraphs.ids()) {
    const Subgraph& subgraph = model->subgraphs[id];
    for (const OperatorId op : subgraph.order)
      for (const TensorId output : subgraph.operators[op].outputs)
        if (opSpec(subgraph.operators[op]).call == Call::None) computed.insert({id, output});
    for (const TensorId tensor : subgraph.tensors.ids())
      if (subgraph.tensors[tensor].isVariable) variables.push_back({id, tensor});
  }
  forEachTrial(
      model, referenceTarget, trials,
      [&](Machine& machine, size_t, int thread) {
        const auto offer = [&](TensorRef tensor, const Array* value) {
          if (value && value->type() == ElementType::Float32 && value->size() > 0) visit(thread, tensor, *value);
        };
        machine.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
          for (int i = 0; i < op.inputCount(); ++i)
            if (const TensorRef input{op.ref().subgraph, op.op().inputs[i]};
                op.hasInput(i) && !model->isConstant(op.declaredInput(i)) && !computed.contains(input))
              offer(input, &op.value(i));
          for (size_t i = 0; i < outputs.size(); ++i) offer({op.ref().subgraph, op.op().outputs[i]}, outputs[i].get());
        });
        machine.run(progress.stop);
        for (const TensorRef variable : variables) offer(variable, machine.value(variable).get());
      },
      progress);
}

}  // namespace

Quantization quantizationFor(ValueRange range, ElementType type) {
  // A tensor that is always zero still needs a scale that no kernel finds too small.
  if (range.high - range.low < 1e-12F) range = {0, 1e-3F};
  if (type == ElementType::Int16) return {{range.magnitude() / 32767}, {0}};
  const float scale = (range.high - range.low) / 255;
  return {{scale}, {integerRange(type).min + std::lround(-range.low / scale)}};
}

ValueRange rangeOf(const Tensor& quantized) {
  const IntegerRange stored = integerRange(quantized.type);
  return {static_cast<float>(quantized.quantization.real(stored.min)),
          static_cast<float>(quantized.quantization.real(stored.max))};
}

Array roundTripped(const Array& values, const Quantization& quantization, ElementType type) {
  const IntegerRange range = integerRange(type);
  const float scale = quantization.scale(), low = range.min - quantization.zeroPoint(),
              high = range.max - quantization.zeroPoint();
  // Adding 1.5 * 2^23 leaves no room for a fraction.
  constexpr float rounder = 0x1.8p23F;
  Array result = Array::uninitialized(values.arrayType());
  std::ranges::transform(values.values<float>(), result.writable<float>().begin(), [=](float x) {
    return (std::min(std::max(x / scale, low), high) + rounder - rounder) * scale;
  });
  return result;
}

UsefulRanges findUsefulRanges(const Model& model) {
  UsefulRanges useful;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    const std::vector<int> reads = countReads(subgraph);
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      if (op.inputs.size() != 1 || opSpec(op).category != Category::Activation || !opSpec(op).formAs<ElementwiseForm>())
        continue;
      const Tensor& input = subgraph.tensors[op.inputs[0]];
      if (reads[op.inputs[0].value] != 1 || input.type != ElementType::Float32 || input.shape.empty()) continue;
      if (const std::optional<ValueRange> range = rangeThatMatters(model, {id, opId}))
        useful[{id, op.inputs[0]}].assign(input.shape.back(), *range);
    }
  }
  return useful;
}

std::pair<double, double> Observed::errorsWithin(ValueRange chosen) const {
  const double step = (chosen.high - chosen.low) / 255.0;
  double clipping = 0, rounding = 0;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    const double value = range.low + (range.high - range.low) * (bin + 0.5) / binCount;
    const double outside = std::max({chosen.low - value, value - chosen.high, 0.0});
    (outside > 0 ? clipping : rounding) +=
        counts[bin] * (outside > 0 ? outside * outside : std::min(step * step / 12, value * value));
  }
  return {clipping, rounding};
}

ValueRange Observed::bestRange(double clippingWeight) const {
  ValueRange best = range;
  double least = INFINITY;
  for (float ValueRange::*end : {&ValueRange::high, &ValueRange::low, &ValueRange::high})
    for (int step = 0; step < 80 && !counts.empty(); ++step) {
      ValueRange tried = best;
      tried.*end = range.*end * std::pow(0.96F, static_cast<float>(step));
      const auto [clipping, rounding] = errorsWithin(tried);
      if (const double error = clippingWeight * clipping + rounding; error < least)
        std::tie(least, best) = std::pair(error, tried);
    }
  return best;
}

Observations observe(const ModelPtr& model, const Trials& trials, const UsefulRanges& useful, bool counts,
                     const Progress& progress) {
  std::vector<Observations> parts(usableCores());
  visitValues(
      model, trials,
      [&](int thread, TensorRef tensor, const Array& value) { widenChannels(parts[thread][tensor], value); }, progress);
  Observations all;
  for (const Observations& part : parts)
    for (const auto& [tensor, seen] : part) {
      Observed& whole = all[tensor];
      whole.isWild |= seen.isWild;
      whole.channels.resize(std::max(whole.channels.size(), seen.channels.size()));
      const auto limits = useful.find(tensor);
      for (size_t i = 0; i < seen.channels.size(); ++i) {
        ValueRange channel = seen.channels[i];
        if (limits != useful.end() && i < limits->second.size())
          channel = {std::max(channel.low, limits->second[i].low), std::min(channel.high, limits->second[i].high)};
        whole.channels[i].include(channel);
        whole.range.include(channel);
      }
    }
  if (!counts) return all;

  visitValues(
      model, trials,
      [&](int thread, TensorRef tensor, const Array& value) {
        const Observed& whole = all.at(tensor);
        if (!whole.isWild && whole.range.high - whole.range.low > 1e-12F)
          countValues(parts[thread][tensor].counts, whole.range, value);
      },
      progress);
  for (const Observations& part : parts)
    for (const auto& [tensor, seen] : part)
      for (int bin = 0; bin < binCount && !seen.counts.empty(); ++bin) {
        all[tensor].counts.resize(binCount);
        all[tensor].counts[bin] += seen.counts[bin];
      }
  return all;
}

}  // namespace flatlens

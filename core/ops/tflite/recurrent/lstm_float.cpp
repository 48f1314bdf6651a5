// The LSTM with float activations, and float or 8-bit weights.

#include <numeric>

#include "core/kernels/fused_activation.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

void standardize(std::span<float> values) {
  const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / values.size();
  float squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const float inverseDeviation = 1 / std::sqrt(squares / values.size() + 1e-8F);
  for (float& value : values) value = (value - mean) * inverseDeviation;
}

/// A limit of zero stands for none.
void clipSymmetrically(std::span<float> values, float limit) {
  if (limit > 0) std::ranges::transform(values, values.begin(), Clamp<float>{-limit, limit});
}

/// What a gate sees at one step.
struct GateSources {
  std::span<const float> input;
  std::span<const float> aux;
  std::span<const float> lastOutput;
  std::span<const float> cell;
};

class FloatGate {
 public:
  FloatGate(const KernelSetup& op, const RecurrentPass& pass, Gate gate)
      : input_(op, pass.inputWeights(gate)),
        aux_(op, pass.gateAuxWeights(gate)),
        recurrent_(op, pass.recurrentWeights(gate)),
        peephole_(op, pass.peephole(gate)),
        bias_(op.input<float>(pass.bias(gate))),
        norm_(op.optionalInput<float>(pass.gateNorm(gate))),
        sums_(bias_.size()) {}

  /// The gate before its activation.
  std::span<float> sums(const GateSources& sources) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] = norm_.empty() ? bias_[i] : 0;
    input_.accumulate(sources.input, sums_);
    aux_.accumulate(sources.aux, sums_);
    recurrent_.accumulate(sources.lastOutput, sums_);
    peephole_.accumulate(sources.cell, sums_);
    if (!norm_.empty()) {
      standardize(sums_);
      for (size_t i = 0; i < sums_.size(); ++i) sums_[i] = sums_[i] * norm_[i] + bias_[i];
    }
    return sums_;
  }

  std::span<float> opening(const GateSources& sources) {
    for (float& value : sums(sources)) value = 1 / (1 + std::exp(-value));
    return sums_;
  }

 private:
  RecurrentWeights input_;
  RecurrentWeights aux_;
  RecurrentWeights recurrent_;
  RecurrentWeights peephole_;
  std::span<const float> bias_;
  std::span<const float> norm_;
  std::vector<float> sums_;
};

void runLstmPass(KernelCall& call, const RecurrentLayout& layout, const RecurrentPass& pass) {
  std::optional<FloatGate> inputGate;  // without it, a cell admits as much as it forgets
  if (call.hasInput(pass.inputWeights(InputGate))) inputGate.emplace(call, pass, InputGate);
  FloatGate forgetGate(call, pass, ForgetGate);
  FloatGate cellGate(call, pass, CellGate);
  FloatGate outputGate(call, pass, OutputGate);
  const RecurrentWeights projection(call, pass.projection());
  const std::span<const float> projectionBias = call.optionalInput<float>(pass.projectionBias());
  const Activation activation = fusedActivation(call.options());
  const float cellClip = call.options().real("cell_clip");
  const float projectionClip = call.options().real("proj_clip");

  const bool projects = call.hasInput(pass.projection());
  const int32_t cells = call.shape(pass.bias(OutputGate))[0];
  const int32_t outputs = projects ? call.shape(pass.projection())[0] : cells;
  const std::span<float> outputState = call.state<float>(pass.state);
  const std::span<float> cellState = call.state<float>(pass.cellState());
  const auto inputRow = [&](int index, int64_t row) {
    return index < 0 ? std::span<const float>() : sequenceRow(call.input<float>(index), row, call.shape(index).back());
  };
  std::vector<float> hidden;
  runRecurrentPass(call, layout, pass, std::as_bytes(outputState), [&](int64_t batch, int64_t row) {
    const std::span<float> output = sequenceRow(outputState, batch, outputs);
    const std::span<float> cell = sequenceRow(cellState, batch, cells);
    const GateSources sources{inputRow(pass.input, row), inputRow(pass.auxInput, row), output, cell};

    const std::span<const float> kept = forgetGate.opening(sources);
    const std::span<const float> admitted = inputGate ? inputGate->opening(sources) : std::span<float>();
    const std::span<float> update = cellGate.sums(sources);
    applyRecurrentActivation(activation, update);
    for (int32_t i = 0; i < cells; ++i)
      cell[i] = kept[i] * cell[i] + update[i] * (inputGate ? admitted[i] : 1 - kept[i]);
    clipSymmetrically(cell, cellClip);

    const std::span<const float> shown = outputGate.opening(sources);
    hidden.assign(cell.begin(), cell.end());
    applyRecurrentActivation(activation, hidden);
    for (int32_t i = 0; i < cells; ++i) hidden[i] *= shown[i];

    if (!projects) return void(std::ranges::copy(hidden, output.begin()));
    for (int32_t i = 0; i < outputs; ++i) output[i] = projectionBias.empty() ? 0 : projectionBias[i];
    projection.accumulate(hidden, output);
    clipSymmetrically(output, projectionClip);
  });
}

}  // namespace

Evaluate prepareFloatLstm(const KernelSetup& op) {
  constexpr ElementType real = ElementType::Float32;
  const RecurrentLayout layout = RecurrentLayout::of(op);
  for (const RecurrentPass& pass : layout.passes) {
    requireTypes(op, real, {pass.input, pass.auxInput, pass.projectionBias()});
    requireStates(op, real, {pass.state, pass.cellState()});
    RecurrentWeights::check(op, pass.projection());
    for (const Gate gate : allGates) {
      requireTypes(op, real, {pass.bias(gate), pass.gateNorm(gate)});
      for (const int weights :
           {pass.inputWeights(gate), pass.gateAuxWeights(gate), pass.recurrentWeights(gate), pass.peephole(gate)})
        RecurrentWeights::check(op, weights);
    }
  }
  return [layout](KernelCall& call) {
    for (const RecurrentPass& pass : layout.passes) runLstmPass(call, layout, pass);
  };
}

}  // namespace flatlens

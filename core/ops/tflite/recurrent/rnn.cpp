#include "core/kernels/fused_activation.h"
#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

int32_t checkRnnPass(const OpContext& c, const RecurrentPass& pass, int32_t batches) {
  const int32_t units = c.shapeOfRank(pass.weights, 2)[0];
  expectShape(c, pass.weights, {units, sequenceDepth(c, pass.input)});
  if (pass.auxInput >= 0) expectShape(c, pass.auxWeights, {units, sequenceDepth(c, pass.auxInput)});
  expectShape(c, pass.rnnRecurrentWeights(), {units, units});
  expectShape(c, pass.rnnBias(), {units});
  requireStateSize(c, pass.state, batches, units);
  return units;
}

OutputTypes rnnRule(const OpContext& c) { return recurrentOutputs(c, checkRnnPass); }

void runRnnPass(KernelCall& call, const RecurrentLayout& layout, const RecurrentPass& pass) {
  const RecurrentWeights weights(call, pass.weights);
  const RecurrentWeights auxWeights(call, pass.auxWeights);
  const RecurrentWeights recurrentWeights(call, pass.rnnRecurrentWeights());
  const std::span<const float> bias = call.input<float>(pass.rnnBias());
  const std::span<float> state = call.state<float>(pass.state);
  const Activation activation = fusedActivation(call.options());
  const auto inputRow = [&](int index, int64_t row) {
    return sequenceRow(call.input<float>(index), row, call.shape(index).back());
  };
  std::vector<float> sums;
  runRecurrentPass(call, layout, pass, std::as_bytes(state), [&](int64_t batch, int64_t row) {
    const std::span<float> output = sequenceRow(state, batch, std::ssize(bias));
    sums.assign(bias.begin(), bias.end());
    weights.accumulate(inputRow(pass.input, row), sums);
    if (pass.auxInput >= 0) auxWeights.accumulate(inputRow(pass.auxInput, row), sums);
    recurrentWeights.accumulate(output, sums);
    applyRecurrentActivation(activation, sums);
    std::ranges::copy(sums, output.begin());
  });
}

Evaluate prepareRnn(const KernelSetup& op) {
  const RecurrentLayout layout = RecurrentLayout::of(op);
  for (const RecurrentPass& pass : layout.passes) {
    for (const int weights : {pass.weights, pass.auxWeights, pass.rnnRecurrentWeights()})
      RecurrentWeights::check(op, weights);
    requireTypes(op, ElementType::Float32, {pass.input, pass.auxInput, pass.rnnBias()});
    requireStates(op, ElementType::Float32, {pass.state});
  }
  return [layout](KernelCall& call) {
    for (const RecurrentPass& pass : layout.passes) runRnnPass(call, layout, pass);
  };
}

double rnnCost(const OpContext& c, const Shape& /*output*/) { return costOfMatrices(c, {1, 2}); }

double twoWayRnnCost(const OpContext& c, const Shape& /*output*/) { return costOfMatrices(c, {1, 2, 5, 6, 10, 11}); }

const Family plainRecurrences([](Catalog& ops) {
  using enum ElementType;
  using Walk = RecurrentForm::Walk;
  ops.add("RNN", Category::Recurrent, {"input", "weights", "recurrent_weights", "bias", "state"}, "RNNOptions",
          "Takes one step of a fully connected layer that also sees its own last output.")
      .computes(rnnRule, {Float32, prepareRnn})
      .alsoIn("hybrid")
      .hasEffects()
      .form(RecurrentForm{false, Walk::OneStep})
      .costs(rnnCost)
      .versions({"1.5", since("1.14", isHybrid<>), since("2.3", allOf<isHybrid<>, isAsymmetric>)});
  ops.add("UNIDIRECTIONAL_SEQUENCE_RNN", Category::Recurrent,
          {"input", "weights", "recurrent_weights", "bias", "state"}, "SequenceRNNOptions",
          "Runs an RNN over a sequence.")
      .computes(rnnRule, {Float32, prepareRnn})
      .alsoIn("hybrid")
      .hasEffects()
      .form(RecurrentForm{false, Walk::Forward})
      .costs(rnnCost)
      .versions({"1.14", since("1.14", isHybrid<>), since("2.3", allOf<isHybrid<>, isAsymmetric>)});
  ops.add("BIDIRECTIONAL_SEQUENCE_RNN", Category::Recurrent,
          {"input", "fw_weights", "fw_recurrent_weights", "fw_bias", "fw_state", "bw_weights", "bw_recurrent_weights",
           "bw_bias", "bw_state", maybe("aux_input"), maybe("fw_aux_weights"), maybe("bw_aux_weights")},
          "BidirectionalSequenceRNNOptions", "Runs one RNN forward and another backward over a sequence.")
      .outputs({"output", maybe("bw_output")})
      .computes(rnnRule, {Float32, prepareRnn})
      .alsoIn("hybrid")
      .hasEffects()
      .form(RecurrentForm{false, Walk::BothWays})
      .costs(twoWayRnnCost)
      .versions({"1.14", since("1.14", isHybrid<>), since("2.3", allOf<isHybrid<>, isAsymmetric>)});
});

}  // namespace

}  // namespace flatlens

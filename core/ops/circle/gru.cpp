#include "core/ops/circle/gru.h"

#include "core/kernels/fused_activation.h"
#include "core/ops/catalog.h"
#include "core/ops/circle/float_rows.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

OutputTypes gruRule(const OpContext& c) {
  const Shape& input = c.shapeOfRank(0, 3);
  const int32_t units = c.shapeOfRank(5, 2)[1];
  const int32_t gates = toDimension(int64_t{3} * units);
  expectShape(c, 5, {input[1], units});
  expectShape(c, 1, {gates, input[2]});
  expectShape(c, 3, {gates, units});
  for (const int bias : {2, 4})
    if (c.hasInput(bias)) expectShape(c, bias, {gates});
  return {{c.type(0), {c.options().flag("return_sequences") ? input[0] : 1, input[1], units}}};
}

/// The gates are update, reset and candidate. The reset gate acts after the recurrent product and its bias.
void gru(KernelCall& call) {
  const std::span<float> out = call.output<float>();
  if (out.empty()) return;
  const size_t steps = call.shape(0)[0];
  const size_t batches = call.shape(0)[1];
  const size_t features = call.shape(0)[2];
  const size_t units = call.shape(5)[1];
  const bool keepsSteps = call.options().flag("return_sequences");
  const Floats initial = call.input<float>(5);
  std::vector<float> states(initial.begin(), initial.end());
  const auto logistic = [](float x) { return 1 / (1 + std::exp(-x)); };
  for (size_t step = 0; step < steps; ++step) {
    for (size_t batch = 0; batch < batches; ++batch) {
      const std::span<float> state = std::span(states).subspan(batch * units, units);
      const Floats input = call.input<float>(0).subspan((step * batches + batch) * features, features);
      const std::vector<float> x = weighted(call.input<float>(1), input, 3 * units, call.optionalInput<float>(2));
      const std::vector<float> h = weighted(call.input<float>(3), state, 3 * units, call.optionalInput<float>(4));
      for (size_t i = 0; i < units; ++i) {
        const float update = logistic(x[i] + h[i]);
        const float reset = logistic(x[units + i] + h[units + i]);
        state[i] = update * state[i] + (1 - update) * std::tanh(reset * h[2 * units + i] + x[2 * units + i]);
      }
    }
    if (keepsSteps) std::ranges::copy(states, out.subspan(step * states.size()).begin());
  }
  if (!keepsSteps) std::ranges::copy(states, out.begin());
}

Evaluate prepareGru(const KernelSetup& op) {
  requireFloats(op, 6);
  requireUnambiguousGru(op.options(), op.shape(0));
  return gru;
}

double gruCost(const OpContext& c, const Shape& /*output*/) { return costOfMatrices(c, {1, 3}); }

const Family gatedUnit([](Catalog& ops) {
  using enum ElementType;
  ops.add("GRU", Category::Recurrent,
          {"input", "input_weights", maybe("input_bias"), "recurrent_weights", maybe("recurrent_bias"), "state"},
          "GRUOptions", "A gated recurrent unit over a sequence.")
      .computes(gruRule, {Float32, prepareGru})
      .costs(gruCost);
});

}  // namespace

void requireUnambiguousGru(const Record& options, const Shape& input) {
  const Activation activation = fusedActivation(options);
  require(activation == Activation::None || activation == Activation::Tanh,
          "it always applies TANH, but its fused_activation_function is {}",
          options.enumName("fused_activation_function"));
  // The state has as many rows as axis 1, which shows that time is axis 0 unless the two are as long.
  require(options.flag("time_major") || input[0] != input[1] || input[0] <= 1,
          "ONE takes axis 0 of {} for time, but its time_major is false", shapeText(input));
}

}  // namespace flatlens

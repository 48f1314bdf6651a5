#include "core/kernels/fused_activation.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/cost.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

enum SvdfInput : uint8_t { SvdfData, FeatureWeights, TimeWeights, SvdfBias, SvdfState };

OutputTypes svdfRule(const OpContext& c) {
  const int32_t batches = c.shapeOfRank(0, 2)[0];
  const int32_t filters = c.shapeOfRank(1, 2)[0];
  const int32_t memory = c.shapeOfRank(2, 2)[1];
  const int64_t rank = c.options().integer("rank");
  require(rank > 0 && filters % rank == 0, "its rank {} must divide its {} filters", rank, filters);
  require(memory > 0, "it must remember at least one step");
  const auto units = static_cast<int32_t>(filters / rank);
  expectShape(c, 1, {filters, c.shape(0)[1]});
  expectShape(c, 2, {filters, memory});
  if (c.hasInput(3)) expectShape(c, 3, {units});
  requireStateSize(c, 4, batches, toDimension(int64_t{filters} * memory));
  return {{c.type(0), {batches, units}}};
}

/// Appends one sequence's newest features to each filter's memory, and gives each unit's weighted sum over the
/// memories of its filters, with its bias.
template <typename Sum, typename Feature, typename Weights>
std::vector<Sum> filterOverTime(KernelCall& call, int64_t batch, const std::vector<Feature>& features,
                                const Weights& weights, Sum stateZero = 0) {
  const int64_t length = call.shape(TimeWeights)[1];
  const int64_t rank = call.options().integer("rank");
  const std::span<Feature> memories = sequenceRow(call.state<Feature>(SvdfState), batch, std::ssize(features) * length);
  std::vector<Sum> sums(features.size() / rank);
  for (int64_t filter = 0; filter < std::ssize(features); ++filter) {
    const std::span<Feature> memory = sequenceRow(memories, filter, length);
    std::shift_left(memory.begin(), memory.end(), 1);
    memory.back() = features[filter];
    Sum sum = 0;
    for (int64_t i = 0; i < length; ++i) sum += weights[filter * length + i] * (memory[i] - stateZero);
    sums[filter / rank] += sum;
  }
  const std::span<const Sum> bias = call.optionalInput<Sum>(SvdfBias);
  for (size_t i = 0; i < bias.size(); ++i) sums[i] += bias[i];
  return sums;
}

void svdfOfFloats(KernelCall& call) {
  const RecurrentWeights featureWeights(call, FeatureWeights);
  const RecurrentWeights timeWeights(call, TimeWeights);
  const std::span<float> output = call.output<float>();
  for (int64_t batch = 0; batch < call.shape(SvdfData)[0] && !output.empty(); ++batch) {
    std::vector<float> features(call.shape(FeatureWeights)[0]);
    featureWeights.accumulate(sequenceRow(call.input<float>(SvdfData), batch, call.shape(SvdfData)[1]), features);
    const std::vector<float> sums = filterOverTime<float>(call, batch, features, timeWeights);
    std::ranges::copy(sums, output.begin() + batch * std::ssize(sums));
  }
  applyRecurrentActivation(fusedActivation(call.options()), output);
}

/// The state and the time weights are int16, or int8 as on microcontrollers. LiteRT ignores the activation.
template <typename Feature>
Evaluate svdfOfBytes(const KernelSetup& op) {
  requireTypes(op, ElementType::Int8, {FeatureWeights});
  requireTypes(op, ElementType::Int32, {SvdfBias});
  requireStates(op, elementTypeOf<Feature>(), {SvdfState});
  requireTypes(op, elementTypeOf<Feature>(), {TimeWeights});
  const Affine input = Affine::ofInput(op, SvdfData);
  const Affine state = Affine::ofInput(op, SvdfState);
  // LiteRT, which has only the int16 state, takes its zero point to be 0.
  const int32_t stateZero = sizeof(Feature) == 1 ? state.zeroPoint : 0;
  const auto toState = op.multiplier(input.scale * Affine::ofInput(op, FeatureWeights).scale / state.scale);
  const auto toOutput =
      op.multiplier(state.scale * Affine::ofInput(op, TimeWeights).scale / Affine::ofOutput(op).scale);
  return [=, range = storedRange(op.type(SvdfState)), store = StoreStage::of(op)](KernelCall& call) {
    const int8_t* weights = call.input<int8_t>(FeatureWeights).data();
    const std::span<int8_t> output = call.output<int8_t>();
    auto next = output.begin();
    for (int64_t batch = 0; next != output.end(); ++batch) {
      const std::span<const int8_t> x = sequenceRow(call.input<int8_t>(SvdfData), batch, call.shape(SvdfData)[1]);
      std::vector<Feature> features(call.shape(FeatureWeights)[0]);
      for (size_t i = 0; i < features.size(); ++i)
        features[i] = static_cast<Feature>(
            stateZero + range(multiplyQuantized(centeredDot(weights + i * x.size(), x, input.zeroPoint), toState)));
      for (const int32_t sum :
           filterOverTime<int32_t>(call, batch, features, call.input<Feature>(TimeWeights), stateZero))
        *next++ = static_cast<int8_t>(store(multiplyQuantized(sum, toOutput)));
    }
  };
}

Evaluate prepareSvdf(const KernelSetup& op) {
  if (op.type(SvdfData) != ElementType::Float32)
    return dispatch<int16_t, int8_t>(op.type(SvdfState), [&]<typename T>() { return svdfOfBytes<T>(op); });
  for (const int weights : {FeatureWeights, TimeWeights}) RecurrentWeights::check(op, weights);
  requireTypes(op, ElementType::Float32, {SvdfBias});
  requireStates(op, ElementType::Float32, {SvdfState});
  return svdfOfFloats;
}

double svdfCost(const OpContext& c, const Shape& /*output*/) {
  return costOfMatrices(c, {FeatureWeights, TimeWeights});
}

const Family svdf([](Catalog& ops) {
  using enum ElementType;
  ops.add("SVDF", Category::Recurrent, {"input", "feature_weights", "time_weights", maybe("bias"), "state"},
          "SVDFOptions", "Filters each input over its features, then filters the recent results over time.")
      .computes(svdfRule, {Float32 | Int8, prepareSvdf})
      .alsoIn("hybrid")
      .hasEffects()
      .costs(svdfCost)
      .versions(
          {"1.5", since("1.14", isHybrid<>), since("2.2", takes<Int8>), since("2.3", allOf<isHybrid<>, isAsymmetric>)});
});

}  // namespace

}  // namespace flatlens

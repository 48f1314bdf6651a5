#include "core/kernels/math/affine.h"
#include "core/kernels/reference/recurrent.h"

namespace flatlens {
namespace {

enum SvdfInput : uint8_t { SvdfData, FeatureWeights, TimeWeights, SvdfBias, SvdfState };

/// Appends one sequence's newest features to each filter's memory, and gives each unit's weighted sum over the
/// memories of its filters, with its bias.
template <typename Sum, typename Feature, typename Weights>
std::vector<Sum> filterOverTime(KernelCall& call, int64_t batch, const std::vector<Feature>& features,
                                const Weights& weights) {
  const int64_t length = call.shape(TimeWeights)[1];
  const int64_t rank = call.options().integer("rank");
  const std::span<Feature> memories = sequenceRow(call.state<Feature>(SvdfState), batch, std::ssize(features) * length);
  std::vector<Sum> sums(features.size() / rank);
  for (int64_t filter = 0; filter < std::ssize(features); ++filter) {
    const std::span<Feature> memory = sequenceRow(memories, filter, length);
    std::shift_left(memory.begin(), memory.end(), 1);
    memory.back() = features[filter];
    Sum sum = 0;
    for (int64_t i = 0; i < length; ++i) sum += weights[filter * length + i] * memory[i];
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
  const Affine input = Affine::ofInput(op, SvdfData);
  const Affine state = Affine::ofInput(op, SvdfState);
  require(sizeof(Feature) == 2 || state.zeroPoint == 0, "its INT8 state must have the zero point 0 but has {}",
          state.zeroPoint);
  const auto toState = Multiplier::of(input.scale * Affine::ofInput(op, FeatureWeights).scale / state.scale);
  const auto toOutput =
      Multiplier::of(state.scale * Affine::ofInput(op, TimeWeights).scale / Affine::ofOutput(op).scale);
  return [=, range = storedRange(op.type(SvdfState)), store = StoreStage::of(op)](KernelCall& call) {
    const int8_t* weights = call.input<int8_t>(FeatureWeights).data();
    const std::span<int8_t> output = call.output<int8_t>();
    auto next = output.begin();
    for (int64_t batch = 0; next != output.end(); ++batch) {
      const std::span<const int8_t> x = sequenceRow(call.input<int8_t>(SvdfData), batch, call.shape(SvdfData)[1]);
      std::vector<Feature> features(call.shape(FeatureWeights)[0]);
      for (size_t i = 0; i < features.size(); ++i)
        features[i] = static_cast<Feature>(
            range(multiplyQuantized(centeredDot(weights + i * x.size(), x, input.zeroPoint), toState)));
      for (const int32_t sum : filterOverTime<int32_t>(call, batch, features, call.input<Feature>(TimeWeights)))
        *next++ = static_cast<int8_t>(store(multiplyQuantized(sum, toOutput)));
    }
  };
}

}  // namespace

Evaluate prepareSvdf(const KernelSetup& op) {
  if (op.type(SvdfData) == ElementType::Float32) return svdfOfFloats;
  require(op.type(SvdfData) == ElementType::Int8, "the type {} is not supported here", op.type(SvdfData));
  return dispatch<int16_t, int8_t>(op.type(SvdfState), [&]<typename T>() { return svdfOfBytes<T>(op); });
}

}  // namespace flatlens

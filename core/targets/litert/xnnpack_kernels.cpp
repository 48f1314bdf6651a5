// XNNPACK's arithmetic for 8-bit values, where it is not the reference kernels' with another rounding.

#include "core/kernels/scale_math.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/image/blending.h"
#include "core/ops/tflite/layers/layer.h"
#include "core/ops/tflite/reduce/quantized_sums.h"
#include "core/targets/litert/xnnpack.h"

namespace flatlens {
namespace {

/// ADD and SUB: each input times a whole weight, the larger of which has 21 bits, and one shift.
struct WeightedSum {
  std::array<Affine, 2> inputs;
  std::array<int32_t, 2> weights{};
  int shift = 0;
  StoreStage store;

  WeightedSum(const KernelSetup& op, int sign)
      : inputs{Affine::ofInput(op, 0), Affine::ofInput(op, 1)},
        store(StoreStage::of(op, limitingActivation(op.options()))) {
    const float outputScale = Affine::ofOutput(op).scale;
    shift = 20 - std::ilogb(std::max(inputs[0].scale, inputs[1].scale) / outputScale);
    for (const int i : {0, 1})
      weights[i] = static_cast<int32_t>(std::nearbyint(std::ldexp(inputs[i].scale / outputScale, shift)));
    weights[1] *= sign;
  }

  int32_t operator()(int32_t storedA, int32_t storedB, Trace trace) const {
    const int32_t a = inputs[0].centered(storedA, trace, "offset of a");
    const int32_t b = inputs[1].centered(storedB, trace, "offset of b");
    const int32_t sum =
        trace("sum", a * weights[0] + b * weights[1], "{} * {} + {} * {}", a, weights[0], b, weights[1]);
    return store(trace("shift", static_cast<int32_t>(shiftWithTiesUpward(sum, shift)),
                       "{} / 2^{}, rounded with ties upward", sum, shift),
                 trace);
  }
};

template <int sign>
ElementMap weightedSum(const KernelSetup& op) {
  return mapQuantizedPair(op, WeightedSum(op, sign));
}

template <int sign>
Evaluate fastWeightedSum(const KernelSetup& op, const simd::Routines& routines) {
  const WeightedSum sum(op, sign);
  return fast::combine(
      op, routines,
      {.operation = simd::Binary::WeightedSum,
       .element = *fast::simdElement(op.type(0)),
       .zeros = {sum.inputs[0].zeroPoint, sum.inputs[1].zeroPoint},
       .scales = {{sum.weights[0], 0, 0}, {sum.weights[1], 0, 0}},
       .outputScale = {0, 0, sum.shift},
       .finish = {.zero = sum.store.zeroPoint, .min = sum.store.clamp.min, .max = sum.store.clamp.max}});
}

/// LEAKY_RELU, and QUANTIZE from 8 bits: gains with only 8 fractional bits.
ElementMap coarseGains(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  const float gain = input.scale / Affine::ofOutput(op).scale;
  const float slope = op.spec().has(Trait::Quantizes) ? 1 : op.options().real("alpha");
  const auto fixed = [](float real) { return static_cast<int32_t>(std::nearbyint(256 * real)); };
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    const int32_t factor = fixed(x >= 0 ? gain : gain * slope);
    return store(trace("multiplier", static_cast<int32_t>(shiftWithTiesUpward(int64_t{x} * factor, 8)),
                       "{} * {} / 256, rounded with ties upward", x, factor),
                 trace);
  });
}

/// The zero point goes in before the rounding, whose ties go to even.
template <float (*function)(float)>
ElementMap tableOf(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op), output = Affine::ofOutput(op);
  return mapStored(op, [=, range = storedRange(op.outputType())](int32_t stored, Trace trace) {
    const int32_t centered = input.centered(stored, trace);
    const float x = trace("real value", input.scale * centered, "{} * {}", centered, input.scale);
    const float y = trace("function", function(x), "of {}", x);
    const float steps = trace("scale", y * (1 / output.scale) + output.zeroPoint, "{} * (1 / {}) + {}", y, output.scale,
                              output.zeroPoint);
    return trace("rounding", range(saturateToInt32(std::nearbyint(steps))), "{} with ties to even, limited to [{}, {}]",
                 steps, range.min, range.max);
  });
}

float sigmoidInDouble(float x) { return static_cast<float>(1 / (1 + std::exp(-double{x}))); }
float eluOf(float x) { return x > 0 ? x : std::expm1(x); }

template <bool averages>
Evaluate scaledSum(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op), output = Affine::ofOutput(op);
  const int64_t terms = reducedTerms(op);
  const float scale = input.scale / output.scale * (averages ? 1.0F / terms : 1);
  const auto multiplyAdd = [fuses = op.variant().fusesMultiplyAdd](float a, float b, float c) {
    return fuses ? std::fma(a, b, c) : a * b + c;
  };
  const float offset = multiplyAdd(-static_cast<float>(terms * input.zeroPoint), scale, output.zeroPoint);
  return sumQuantized(op, [=, range = storedRange(op.outputType())](int32_t sum) {
    return range(saturateToInt32(std::nearbyint(multiplyAdd(sum, scale, offset))));
  });
}

std::vector<Blend<int32_t>> elevenBitBlends(const KernelSetup& setup, int axis) {
  const ResizeAxis resize(setup, axis);
  const float offset = resize.halfPixel ? 0.5F * resize.scale() - 0.5F : 0;
  std::vector<Blend<int32_t>> blends;
  for (int32_t i = 0; i < resize.output; ++i) {
    const float wanted = setup.variant().fusesMultiplyAdd ? std::fma(static_cast<float>(i), resize.scale(), offset)
                                                          : i * resize.scale() + offset;
    const float at = std::clamp<float>(wanted, 0, resize.input - 1);
    const int32_t low = resize.inside(at);
    blends.push_back({low, resize.inside(low + 1), static_cast<int32_t>(std::nearbyint((at - low) * 2048))});
  }
  return blends;
}

constexpr FixedBlending elevenBitBlending{elevenBitBlends, 11, true};
constexpr Kernel elevenBitResize{
    .types = byteTypes,
    .prepare = [](const KernelSetup& op) { return blendInFixedPoint(op, elevenBitBlending); },
    .fast = [](const KernelSetup& op,
               const simd::Routines& routines) { return fast::blend(op, routines, &elevenBitBlending); }};
constexpr Kernel scaledMean{byteTypes, scaledSum<true>};
constexpr Kernel scaledTotal{byteTypes, scaledSum<false>};

/// For 8-bit data.
const Kernel* ownKernel(std::string_view type) {
  static const std::map<std::string_view, const Kernel*> kernels{
      {"ADD", &elementwiseBy<weightedSum<1>, fastWeightedSum<1>>},
      {"SUB", &elementwiseBy<weightedSum<-1>, fastWeightedSum<-1>>},
      {"LEAKY_RELU", &elementwiseBy<coarseGains>},
      {"QUANTIZE", &elementwiseBy<coarseGains>},
      {"LOGISTIC", &elementwiseBy<tableOf<sigmoidInDouble>>},
      {"TANH", &elementwiseBy<tableOf<tanhf>>},
      {"ELU", &elementwiseBy<tableOf<eluOf>>},
      {"MEAN", &scaledMean},
      {"SUM", &scaledTotal},
      {"RESIZE_BILINEAR", &elevenBitResize}};
  const auto found = kernels.find(type);
  return found == kernels.end() ? nullptr : found->second;
}

}  // namespace

KernelVariant xnnpackVariant(const DeclaredOp& op, Processor processor) {
  const OpSpec& spec = opSpec(op.op);
  const ElementType type = op.input(spec.dataInput).type;
  const bool isArm = processor == Processor::Arm64;
  // Arm's kernels for UINT8 layers and for products of two tensors stay in integers.
  const bool inIntegers =
      isArm && byteTypes.contains(type) && (type == ElementType::UInt8 || !spec.formAs<LayerForm>());
  return {.kernel = byteTypes.contains(type) ? ownKernel(spec.type) : nullptr,
          .rounding = inIntegers ? Rounding::Once : Rounding::Float32,
          .scaleMath = ScaleMath::Float32,
          .limiting = Limiting::Open,
          .rowRule = RowRule::TiesToEven,
          .fusesMultiplyAdd = isArm};
}

}  // namespace flatlens

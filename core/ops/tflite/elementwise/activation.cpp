#include <numbers>

#include "core/kernels/lookup_table.h"
#include "core/kernels/shape_math.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"

namespace flatlens {
namespace {

OutputTypes preluRule(const OpContext& c) {
  require(c.type(0) == c.type(1) || (c.type(0) == ElementType::Int16 && c.type(1) == ElementType::Int8),
          "its alpha must be {} like its input but is {}", c.type(0), c.type(1));
  if (broadcastShapes(c.shape(0), c.shape(1)) != c.shape(0))
    fail("its alpha {} is larger than its input {}", shapeText(c.shape(1)), shapeText(c.shape(0)));
  return {c.arrayType(0)};
}

ElementMap rectifyQuantized(const KernelSetup& op, float low, float high) {
  const Affine input = Affine::ofInput(op);
  const float outputScale = Affine::ofOutput(op).scale;
  const auto multiplier = op.multiplier(input.scale / outputScale);
  const StoreStage whole = StoreStage::of(op);
  const auto limit = [&](float real) { return whole(saturateToInt32(std::round(real / outputScale))); };
  const StoreStage store{whole.zeroPoint, {limit(low), limit(high)}};
  return mapStored(op, [=](int32_t stored, Trace trace) {
    return store(rescale(input.centered(stored, trace), multiplier, trace), trace);
  });
}

template <int low, int high>
ElementMap rectify(const KernelSetup& op) {
  constexpr float top = high == INT32_MAX ? INFINITY : high;
  return isInteger(op.type(0)) ? rectifyQuantized(op, low, top) : mapUnaryOf<float>(op, Clamp<float>{low, top});
}

/// Unlike the other rectifiers, LiteRT's turns NaN into 0.
ElementMap prepareRelu6(const KernelSetup& op) {
  if (isInteger(op.type(0))) return rectifyQuantized(op, 0, 6);
  return mapUnaryOf<float>(op, [](float x) { return std::min(std::max(0.0F, x), 6.0F); });
}

ElementMap prepareLeakyRelu(const KernelSetup& op) {
  const float alpha = op.options().real("alpha");
  if (!isInteger(op.type(0)))
    return mapUnaryOf<float>(op, [alpha](float x, Trace trace) {
      return x > 0 ? trace("result", x, "{} is positive and stays", x) : trace("slope", x * alpha, "{} * {}", x, alpha);
    });
  const Affine input = Affine::ofInput(op);
  const float outputScale = Affine::ofOutput(op).scale;
  const auto positive = op.multiplier(input.scale / outputScale);
  const auto negative = op.multiplier(input.scale * alpha / outputScale);
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    return store(rescale(x, x >= 0 ? positive : negative, trace), trace);
  });
}

ElementMap preparePrelu(const KernelSetup& op) {
  if (!isInteger(op.type(0)))
    return mapBinaryOf<float>(op, [](float x, float alpha) { return x >= 0 ? x : x * alpha; });
  const QuantizedPrelu prelu = QuantizedPrelu::of(op);
  if (op.type(0) == op.type(1)) return mapQuantizedPair(op, prelu);
  return [prelu](const ElementRun& run) {
    for (int64_t i = 0; i < run.count; ++i)
      static_cast<int16_t*>(run.output)[i] =
          static_cast<int16_t>(prelu(run.input<int16_t>(0, i), run.input<int8_t>(1, i), run.trace));
  };
}

ElementMap prepareElu(const KernelSetup& op) {
  return mapRealFunction(
      op, [](float x) { return x < 0 ? std::expm1(x) : x; }, "elu");
}

float exactGelu(float x) { return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2)); }

float approximateGelu(float x) {
  constexpr auto rootOfTwoOverPi = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return 0.5F * x * (1 + std::tanh(rootOfTwoOverPi * (x + 0.044715F * x * x * x)));
}

/// LiteRT rounds every step of this one to float16, where other functions round their result only.
float geluInHalves(float x, bool approximate) {
  const auto h = [](double value) { return static_cast<float>(Half(static_cast<float>(value))); };
  if (!approximate) return h(0.5F * x) * h(std::erfc(h(x * h(-1 / std::numbers::sqrt2))));
  const float cubic = h(x + h(h(0.044715) * h(h(x * x) * x)));
  return h(0.5F * x) * h(1 + h(std::tanh(h(h(std::sqrt(2 / std::numbers::pi)) * cubic))));
}

ElementMap prepareGelu(const KernelSetup& op) {
  if (op.type(0) == ElementType::Float16)
    return mapRealFunction(
        op, [approximate = op.options().flag("approximate")](float x) { return geluInHalves(x, approximate); }, "gelu");
  return mapRealFunction(op, op.options().flag("approximate") ? approximateGelu : exactGelu, "gelu");
}

/// A multiplier with its mantissa rounded to Q0.15.
Multiplier shortMultiplier(const KernelSetup& op, float real) {
  const Multiplier full = op.multiplier(real);
  return {shortMantissa(full), full.shift};
}

/// In 16 bits throughout: the input on the output's scale, times a gate that rises from 0 at -3 to 1 at 3.
ElementMap hardSwishOfBytes(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  const float fineScale = input.scale / 128;
  const Multiplier toOutput = shortMultiplier(op, fineScale / Affine::ofOutput(op).scale);
  const Multiplier toGate = shortMultiplier(op, fineScale / (3.0F / 32768));
  require(toOutput.shift <= 0, "its input's scale must be less than 128 times its output's");
  const auto times = [](int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; };
  const auto doubled = [](int64_t x, int bits) {
    return static_cast<int32_t>(std::clamp<int64_t>(x << bits, INT16_MIN, INT16_MAX));
  };
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t fine = input.centered(stored, trace) * 128;
    const int32_t value =
        trace("multiplier", times(fine, toOutput.mantissa), "{} * {} / 2^15, rounded", fine, toOutput.mantissa);
    const int32_t third = toGate.shift > 0 ? doubled(times(doubled(fine, toGate.shift - 1), toGate.mantissa), 1)
                                           : roundingShiftRight(times(fine, toGate.mantissa), -toGate.shift);
    const int32_t gate = trace("gate", (third + (1 << 15)) >> 1, "relu6(x + 3) / 6 * 2^15");
    const int32_t gated = trace("product", value * gate / (1 << 15), "{} * {} / 2^15, toward zero", value, gate);
    return store(trace("shift", roundingShiftRight(gated, -toOutput.shift),
                       "{} / 2^{}, rounded with ties away from zero", gated, -toOutput.shift),
                 trace);
  });
}

template <typename Floats>
Floats hardSwish(Floats x) {
  const Floats raised = x + 3, rectified = raised > 0 ? raised : 0;
  return x * (rectified < 6 ? rectified : 6) / 6;
}

/// One at a time, its limits become branches that no processor can predict.
void hardSwishOfFloats(const ElementRun& run) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  const auto* in = static_cast<const float*>(run.inputs[0].data);
  auto* out = static_cast<float*>(run.output);
  int64_t i = 0;
  for (; i + 4 <= run.count; i += 4)
    *reinterpret_cast<Four*>(out + i) = hardSwish(*reinterpret_cast<const Four*>(in + i));
  for (; i < run.count; ++i) out[i] = hardSwish(in[i]);
}

ElementMap prepareHardSwish(const KernelSetup& op) {
  if (op.type(0) == ElementType::Int8 || op.type(0) == ElementType::UInt8) return hardSwishOfBytes(op);
  return op.type(0) == ElementType::Float32 ? ElementMap(hardSwishOfFloats) : mapUnaryOf<float>(op, hardSwish<float>);
}

ElementMap sigmoidOfInt16(const KernelSetup& op, bool isTanh) {
  const Affine input = Affine::ofInput(op);
  require(input.zeroPoint == 0, "its INT16 input must have the zero point 0 but has {}", input.zeroPoint);
  requireFixedOutput(op);
  return mapUnary<int16_t>(
      [table = SigmoidTable(input.scale, isTanh)](int16_t x, Trace trace) { return table(x, trace); });
}

float plainSigmoid(float x) { return 1 / (1 + std::exp(-x)); }

/// LiteRT's float kernel takes these short cuts at the ends, though its tables do not.
float cutSigmoid(float x) { return x > 16.619047F ? 1 : x < -9 ? std::exp(x) : plainSigmoid(x); }

ElementMap prepareLogistic(const KernelSetup& op) {
  if (op.type(0) == ElementType::Int16) return sigmoidOfInt16(op, false);
  return mapRealFunction(op, isInteger(op.type(0)) ? plainSigmoid : cutSigmoid, "sigmoid");
}

Evaluate fastLogistic(const KernelSetup& op, const simd::Routines& routines) {
  return fast::overFloats(op, routines.sigmoid);
}

/// C libraries differ in erfcf, and those that differ do so in many of these values.
bool geluFollowsTheLibrary(const simd::Routines& routines) {
  std::array<float, 2048> input{}, output{};
  for (size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i) / 101 - 14;
  routines.gelu(reinterpret_cast<const uint8_t*>(input.data()), reinterpret_cast<uint8_t*>(output.data()),
                input.size());
  return std::ranges::equal(input, output, {}, exactGelu);
}

Evaluate fastGelu(const KernelSetup& op, const simd::Routines& routines) {
  if (op.type(0) != ElementType::Float32) return {};
  return fast::overFloats(op, fast::geluOfFloats(op, routines));
}

ElementMap prepareTanh(const KernelSetup& op) {
  return op.type(0) == ElementType::Int16 ? sigmoidOfInt16(op, true) : mapRealFunction(op, tanhf, "tanh");
}

const Family activations([](Catalog& ops) {
  using enum ElementType;
  ops.add("RELU", Category::Activation, {"input"}, "", "Replaces negative values with zero.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{rectify<0, INT32_MAX>, "max({}, 0)"})
      .fast(fast::prepareRelu)
      .standsAs(Standing::Activation)
      .has(Trait::ScalesByChannel)
      .versions({"1.5", since("2.1", takes<Int8 | UInt8>), since("2.5", takes<Int16>)});
  ops.add("RELU6", Category::Activation, {"input"}, "", "Limits values to the range from 0 to 6.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareRelu6, "{} limited to [0, 6]"})
      .standsAs(Standing::Activation)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.5", takes<Int16>)});
  ops.add("RELU_0_TO_1", Category::Activation, {"input"}, "", "Limits values to the range from 0 to 1.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{rectify<0, 1>, "{} limited to [0, 1]"})
      .versions({"2.10"});
  ops.add("RELU_N1_TO_1", Category::Activation, {"input"}, "", "Limits values to the range from -1 to 1.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{rectify<-1, 1>, "{} limited to [-1, 1]"})
      .standsAs(Standing::Activation)
      .versions({"1.5"});
  ops.add("LEAKY_RELU", Category::Activation, {"input"}, "LeakyReluOptions",
          "Multiplies negative values by a fixed slope.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareLeakyRelu})
      .has(Trait::ScalesByChannel)
      .versions({"1.13.1", since("2.3", takes<Int16>)});
  ops.add("PRELU", Category::Activation, {"input", "alpha"}, "", "Multiplies negative values by learned slopes.")
      .computes(preluRule, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{preparePrelu, "{}, times {} if it is negative"})
      .fast(fast::binary<simd::Binary::Prelu>)
      .has(Trait::ScalesByChannel)
      .versions({"1.8"});
  ops.add("ELU", Category::Activation, {"input"}, "", "Replaces each negative x with exp(x) - 1.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareElu, "elu({})"})
      .versions({"1.14"});
  ops.add("GELU", Category::Activation, {"input"}, "GeluOptions",
          "Multiplies each x by the chance that a standard normal value is below x.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareGelu, "gelu({})"})
      .fast(fastGelu)
      .versions({"2.9", since("2.9", takes<Int8 | UInt8>), "2.23"});
  ops.add("HARD_SWISH", Category::Activation, {"input"}, "HardSwishOptions", "Computes x * relu6(x + 3) / 6.")
      .computes(likeInput, elementwise(floats | byteTypes))
      .form(ElementwiseForm{prepareHardSwish, "{0} * relu6({0} + 3) / 6"})
      .versions({"1.15"});
  ops.add("LOGISTIC", Category::Activation, {"input"}, "", "Computes the sigmoid, 1 / (1 + exp(-x)).")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareLogistic, "1 / (1 + exp(-({})))"})
      .fast(fastLogistic)
      .fixesOutput([](ElementType type) { return fixedForAll(type, 1.0F / 256, -128); })
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", takes<Int16>)});
  ops.add("TANH", Category::Activation, {"input"}, "", "Computes the hyperbolic tangent.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareTanh, "tanh({})"})
      .fixesOutput([](ElementType type) { return fixedForAll(type, 1.0F / 128, 0); })
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", takes<Int16>)});
});

}  // namespace

fast::FloatMap fast::geluOfFloats(const KernelSetup& setup, const simd::Routines& routines) {
  const bool approximate = setup.options().flag("approximate");
  if (!approximate && geluFollowsTheLibrary(routines)) return routines.gelu;
  return [gelu = approximate ? approximateGelu : exactGelu](const uint8_t* input, uint8_t* output, int64_t count) {
    std::ranges::transform(std::span(reinterpret_cast<const float*>(input), count), reinterpret_cast<float*>(output),
                           gelu);
  };
}

}  // namespace flatlens

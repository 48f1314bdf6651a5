#include "core/ops/tflite/elementwise/quantized.h"

#include "core/ops/tflite/elementwise/elementwise.h"

namespace flatlens {
namespace {

/// With scales that are powers of two, one int16 input is used as it is and the other is shifted right to match.
bool usePowersOfTwo(QuantizedAdd& add, float scaleA, float scaleB, float outputScale) {
  const std::optional<int> a = powerOfTwoExponent(scaleA);
  const std::optional<int> b = powerOfTwoExponent(scaleB);
  const std::optional<int> output = powerOfTwoExponent(outputScale);
  if (!a || !b || !output || std::max(*a, *b) != *output) return false;
  // Doubling and then halving is exact, which leaves the shift as the only rounding.
  constexpr int32_t half = 1 << 30;
  add.a = {add.a.zeroPoint, 1, {half, std::max(*a - *output, -31)}};
  add.b = {add.b.zeroPoint, 1, {half, std::max(*b - *output, -31)}};
  add.multiplier = {half, 1};
  return true;
}

}  // namespace

QuantizedAdd QuantizedAdd::of(const KernelSetup& op, bool subtracts) {
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  const float outputScale = Affine::ofOutput(op).scale;
  const bool wide = op.type(0) == ElementType::Int16;
  const int headroom = wide ? 15 : 20;
  const float common = 2 * std::max(a.scale, b.scale);
  QuantizedAdd add{.a = {a.zeroPoint, headroom, op.multiplier(a.scale, 1, common, ScaleMath::Float64)},
                   .b = {b.zeroPoint, headroom, op.multiplier(b.scale, 1, common, ScaleMath::Float64)},
                   .subtracts = subtracts,
                   .store = StoreStage::of(op, limitingActivation(op.options()))};
  if (wide && op.options().flag("pot_scale_int16") && usePowersOfTwo(add, a.scale, b.scale, outputScale)) return add;
  add.multiplier = op.multiplier(common, std::ldexp(1.0F, -headroom), outputScale, ScaleMath::Float64);
  return add;
}

QuantizedMul QuantizedMul::of(const KernelSetup& op) {
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  // The form that narrows int16 ignores the scales: it rounds the product of two Q0.15 to Q0.15, and that to Q0.7.
  const Multiplier multiplier = op.outputType() != op.type(0)
                                    ? Multiplier{1 << 16, -8}
                                    : op.multiplier(a.scale, b.scale, Affine::ofOutput(op).scale, ScaleMath::Float32);
  return {a, b, multiplier, StoreStage::of(op, limitingActivation(op.options()))};
}

QuantizedPrelu QuantizedPrelu::of(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op, 0);
  const Affine alpha = Affine::ofInput(op, 1);
  const float outputScale = Affine::ofOutput(op).scale;
  return {input, alpha, op.multiplier(input.scale, 1, outputScale, ScaleMath::Float32),
          op.multiplier(input.scale, alpha.scale, outputScale, ScaleMath::Float32), StoreStage::of(op)};
}

ElementMap quantizedSquaredDifference(const KernelSetup& op, int headroom) {
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  const double common = 2 * double{std::max(a.scale, b.scale)};
  const CommonScale scaleA{a.zeroPoint, headroom, op.multiplier(a.scale / common)};
  const CommonScale scaleB{b.zeroPoint, headroom, op.multiplier(b.scale / common)};
  const auto multiplier = op.multiplier(common * common / std::ldexp(double{Affine::ofOutput(op).scale}, 2 * headroom));
  return mapQuantizedPair(op, [=, store = StoreStage::of(op)](int32_t storedA, int32_t storedB, Trace trace) {
    const int32_t x = scaleA(storedA, trace, "offset of a");
    const int32_t y = scaleB(storedB, trace, "offset of b");
    return store(rescale(trace("square", (x - y) * (x - y), "({} - {})^2", x, y), multiplier, trace), trace);
  });
}

Requantizer Requantizer::of(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  return {input, op.multiplier(double{input.scale} / Affine::ofOutput(op).scale), StoreStage::of(op)};
}

}  // namespace flatlens

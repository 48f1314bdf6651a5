#include "core/ops/tflite/elementwise/quantized.h"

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
  const double common = 2 * double{std::max(a.scale, b.scale)};
  QuantizedAdd add{.a = {a.zeroPoint, headroom, op.multiplier(a.scale / common)},
                   .b = {b.zeroPoint, headroom, op.multiplier(b.scale / common)},
                   .subtracts = subtracts,
                   .store = StoreStage::of(op, limitingActivation(op.options()))};
  if (wide && op.options().flag("pot_scale_int16") && usePowersOfTwo(add, a.scale, b.scale, outputScale)) return add;
  add.multiplier = op.multiplier(common / std::ldexp(double{outputScale}, headroom));
  return add;
}

QuantizedMul QuantizedMul::of(const KernelSetup& op) {
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  // The form that narrows int16 ignores the scales: it rounds the product of two Q0.15 to Q0.15, and that to Q0.7.
  const Multiplier multiplier = op.outputType() != op.type(0)
                                    ? Multiplier{1 << 16, -8}
                                    : op.multiplier(a.scale * b.scale / Affine::ofOutput(op).scale);
  return {a, b, multiplier, StoreStage::of(op, limitingActivation(op.options()))};
}

QuantizedPrelu QuantizedPrelu::of(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op, 0);
  const Affine alpha = Affine::ofInput(op, 1);
  const float outputScale = Affine::ofOutput(op).scale;
  return {input, alpha, op.multiplier(input.scale / outputScale),
          op.multiplier(input.scale * alpha.scale / outputScale), StoreStage::of(op)};
}

Requantizer Requantizer::of(const KernelSetup& op) {
  const Affine input = Affine::ofInput(op);
  return {input, op.multiplier(double{input.scale} / Affine::ofOutput(op).scale), StoreStage::of(op)};
}

}  // namespace flatlens

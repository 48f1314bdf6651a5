#include "core/ops/affine.h"

namespace flatlens {

std::vector<Affine> Affine::ofChannels(const Tensor& tensor, std::string_view role) {
  const Quantization& quantization = tensor.quantization;
  require(quantization.isAffine(), "its {} is {} but has no scale", role, tensor.type);
  const IntegerRange range = integerRange(memoryType(tensor.type));
  for (const int64_t zeroPoint : quantization.zeroPoints)
    require(zeroPoint >= range.min && zeroPoint <= range.max, "its {} has the zero point {}, which {} cannot hold",
            role, zeroPoint, tensor.type);
  std::vector<Affine> channels;
  channels.reserve(quantization.scales.size());
  for (const float scale : quantization.scales) {
    require(std::isfinite(scale) && scale > 0, "its {} has the scale {}, which is not a positive number", role, scale);
    channels.push_back({scale, quantization.zeroPoint(channels.size())});
  }
  return channels;
}

Affine Affine::of(const Tensor& tensor, std::string_view role) {
  const std::vector<Affine> channels = ofChannels(tensor, role);
  require(channels.size() == 1, "its {} must have one scale but has {}", role, channels.size());
  return channels[0];
}

Affine Affine::ofInput(const OpContext& op, int index) {
  return of(op.declaredInput(index), op.spec().inputRole(index));
}

Affine Affine::ofOutput(const OpContext& op, int index) {
  return of(op.declaredOutput(index), op.spec().outputRole(index));
}

bool isQuantizedLikeOutput(const OpContext& op, int index) {
  const Quantization& in = op.quantization(index);
  const Quantization& out = op.outputQuantization();
  return in.scale() == out.scale() && in.zeroPoint() == out.zeroPoint();
}

bool isQuantizedInput(const OpContext& op, int index) {
  return isQuantizedType(op.type(index)) && op.quantization(index).isAffine();
}

Clamp<int32_t> storedRange(ElementType type) { return quantizedClamp(Activation::None, type, {}); }

std::optional<Quantization> fixedForBytes(ElementType type, float scale, int64_t signedZeroPoint) {
  if (!byteTypes.contains(type)) return std::nullopt;
  return Quantization{{scale}, {signedZeroPoint + (type == ElementType::UInt8 ? 128 : 0)}};
}

std::optional<Quantization> fixedForAll(ElementType type, float scale, int64_t signedZeroPoint) {
  return type == ElementType::Int16 ? Quantization{{1.0F / 32768}, {0}} : fixedForBytes(type, scale, signedZeroPoint);
}

void requireFixedOutput(const OpContext& op) {
  const std::optional<Quantization> fixed = op.spec().fixedOutput(op.declaredOutput(0).type);
  require(fixed.has_value(), "it cannot give {} for {}", op.declaredOutput(0).type, op.type(0));
  const Affine expected{fixed->scale(), fixed->zeroPoint()};
  const Affine found = Affine::ofOutput(op);
  require(std::abs(found.scale - expected.scale) <= 0.001F * expected.scale && found.zeroPoint == expected.zeroPoint,
          "its output must have the scale {} and the zero point {}, but has {} and {}", expected.scale,
          expected.zeroPoint, found.scale, found.zeroPoint);
}

int32_t rescaleInOneStep(int64_t x, const Multiplier& multiplier, Trace trace) {
  const int32_t result = multiplyInOneStep(x, multiplier);
  if (multiplier.rounding == Rounding::Once)
    return trace("multiplier", result, "{} * {} / 2^{}, rounded with ties upward", x, multiplier.mantissa,
                 31 - multiplier.shift);
  if (multiplier.rounding == Rounding::Float32)
    return trace("multiplier", result, "{} * {} in float32, rounded with ties to even", x,
                 static_cast<float>(multiplier.real));
  return trace("multiplier", result, "{} * {}, rounded with ties away from zero", x, multiplier.real);
}

StoreStage StoreStage::of(const KernelSetup& op, Activation activation) {
  return {Affine::ofOutput(op).zeroPoint, op.storedLimits(activation)};
}

}  // namespace flatlens

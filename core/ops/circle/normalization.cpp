#include "core/kernels/fused_activation.h"
#include "core/ops/catalog.h"
#include "core/ops/circle/float_rows.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// Every input after the first has one value, or one for each index of the first input's last axis.
OutputTypes scaledChannels(const OpContext& c) {
  const int32_t channels = expectRankFrom(c, 0, 1).back();
  for (int input = 1; input < c.inputCount(); ++input) {
    const Shape& shape = c.shape(input);
    const int64_t count = elementCount(shape);
    if (c.rank(input) > c.rank(0) || (count != 1 && (count != channels || shape.back() != channels)))
      expectShape(c, input, {channels});
  }
  return {c.arrayType(0)};
}

OutputTypes instanceNormRule(const OpContext& c) {
  if (c.rank(0) == 3) return {c.arrayType(0)};
  c.shapeOfRank(0, 4);
  return scaledChannels(c);
}

float ofChannel(Floats values, size_t channel) { return values[values.size() == 1 ? 0 : channel]; }

void instanceNorm(KernelCall& call) {
  const Shape& shape = call.shape(0);
  const Floats in = call.input<float>(0);
  const std::span<float> out = call.output<float>();
  const Clamp<float> clamp = floatClamp(fusedActivation(call.options()));
  const size_t channels = shape[3];
  const double pixels = static_cast<double>(shape[1]) * shape[2];
  const size_t imageSize = channels * shape[1] * shape[2];
  for (size_t image = 0; image < in.size(); image += imageSize)
    for (size_t channel = 0; channel < channels; ++channel) {
      const size_t end = image + imageSize;
      double sum = 0;
      for (size_t i = image + channel; i < end; i += channels) sum += in[i];
      const double mean = sum / pixels;
      double squares = 0;
      for (size_t i = image + channel; i < end; i += channels) squares += (in[i] - mean) * (in[i] - mean);
      const double gain =
          ofChannel(call.input<float>(1), channel) / std::sqrt(squares / pixels + call.options().real("epsilon"));
      const double beta = ofChannel(call.input<float>(2), channel);
      for (size_t i = image + channel; i < end; i += channels)
        out[i] = clamp(static_cast<float>((in[i] - mean) * gain + beta));
    }
}

void rmsNorm(KernelCall& call) {
  const Floats in = call.input<float>(0);
  const Floats gamma = call.input<float>(1);
  const std::span<float> out = call.output<float>();
  const float epsilon = call.options().real("epsilon");
  const size_t depth = call.shape(0).back();
  for (size_t first = 0; first < in.size(); first += depth) {
    const Floats row = in.subspan(first, depth);
    double squares = 0;
    for (const double value : row) squares += value * value;
    const double root = std::sqrt(squares / static_cast<double>(depth) + epsilon);
    for (size_t i = 0; i < depth; ++i) out[first + i] = static_cast<float>(ofChannel(gamma, i) * (row[i] / root));
  }
}

Evaluate prepareInstanceNorm(const KernelSetup& op) {
  requireFloats(op, 3);
  op.shapeOfRank(0, 4);
  limitingActivation(op.options());
  return instanceNorm;
}

Evaluate prepareRmsNorm(const KernelSetup& op) {
  requireFloats(op, 2);
  return rmsNorm;
}

const Family circleNormalizations([](Catalog& ops) {
  using enum ElementType;
  ops.add("INSTANCE_NORM", Category::Normalization, {"input", "gamma", "beta"}, "InstanceNormOptions",
          "Normalizes each channel of each image by its own mean and variance.")
      .computes(instanceNormRule, {Float32, prepareInstanceNorm});
  ops.add("RMS_NORM", Category::Normalization, {"input", "gamma"}, "RmsNormOptions",
          "Divides by the root mean square over the last axis, then scales.")
      .computes(scaledChannels, {Float32, prepareRmsNorm});
});

}  // namespace

}  // namespace flatlens

#include "core/ops/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

OutputTypes activationRule(const OpContext& c) { return {c.arrayType(0)}; }

OutputTypes preluRule(const OpContext& c) {
  require(c.type(0) == c.type(1), "its alpha must be {} like its input but is {}", c.type(0), c.type(1));
  if (broadcastShapes(c.shape(0), c.shape(1)) != c.shape(0))
    fail("its alpha {} is larger than its input {}", shapeText(c.shape(1)), shapeText(c.shape(0)));
  return {c.arrayType(0)};
}

OutputTypes lastAxisRule(const OpContext& c) {
  require(c.rank(0) >= 1, "it works along the last axis, but its input is a scalar");
  return {c.arrayType(0)};
}

OutputTypes softmaxRule(const OpContext& c) {
  OutputTypes outputs = lastAxisRule(c);
  const bool narrow = c.type(0) == ElementType::Int8 || c.type(0) == ElementType::UInt8;
  if (narrow && c.declaredOutput(0).type == ElementType::Int16) outputs[0].element = ElementType::Int16;
  return outputs;
}

OutputTypes localResponseRule(const OpContext& c) {
  const int64_t radius = c.options().integer("radius");
  require(radius >= 0, "its radius must not be negative but is {}", radius);
  return lastAxisRule(c);
}

}  // namespace

std::vector<OpSpec> activationOps() {
  constexpr Category activation = Category::Activation;
  constexpr Category normalization = Category::Normalization;
  return {
      {"RELU", activation, "input", "output", "", activationRule, "Replaces negative values with zero."},
      {"RELU6", activation, "input", "output", "", activationRule, "Limits values to the range from 0 to 6."},
      {"RELU_0_TO_1", activation, "input", "output", "", activationRule, "Limits values to the range from 0 to 1."},
      {"RELU_N1_TO_1", activation, "input", "output", "", activationRule, "Limits values to the range from -1 to 1."},
      {"LEAKY_RELU", activation, "input", "output", "LeakyReluOptions", activationRule,
       "Multiplies negative values by a fixed slope."},
      {"PRELU", activation, "input alpha", "output", "", preluRule, "Multiplies negative values by learned slopes."},
      {"ELU", activation, "input", "output", "", activationRule, "Replaces each negative x with exp(x) - 1."},
      {"GELU", activation, "input", "output", "GeluOptions", activationRule,
       "Multiplies each x by the chance that a standard normal value is below x."},
      {"HARD_SWISH", activation, "input", "output", "HardSwishOptions", activationRule,
       "Computes x * relu6(x + 3) / 6."},
      {"LOGISTIC", activation, "input", "output", "", activationRule, "Computes the sigmoid, 1 / (1 + exp(-x))."},
      {"TANH", activation, "input", "output", "", activationRule, "Computes the hyperbolic tangent."},
      {"SOFTMAX", activation, "input", "output", "SoftmaxOptions", softmaxRule,
       "Turns scores along the last axis into probabilities that sum to 1."},
      {"LOG_SOFTMAX", activation, "input", "output", "LogSoftmaxOptions", lastAxisRule,
       "Turns scores along the last axis into logarithms of probabilities."},
      {"L2_NORMALIZATION", normalization, "input", "output", "L2NormOptions", lastAxisRule,
       "Scales each vector along the last axis to length 1."},
      {"LOCAL_RESPONSE_NORMALIZATION", normalization, "input", "output", "LocalResponseNormalizationOptions",
       localResponseRule, "Divides each value by a power of the summed squares of its neighbouring channels."},
  };
}

}  // namespace flatlens

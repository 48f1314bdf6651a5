#include "core/ops/expectations.h"
#include "core/ops/families.h"

namespace flatlens {
namespace {

OutputTypes randomFloatsRule(const OpContext& c) { return {{ElementType::Float32, listedShape(c, 0)}}; }

OutputTypes multinomialRule(const OpContext& c) {
  expectType(c, 0, {ElementType::Float32});
  const Shape& logits = c.shapeOfRank(0, 2);
  require(logits[1] > 0, "its logits have no classes");
  const ElementType type = c.declaredOutput(0).type == ElementType::Int32 ? ElementType::Int32 : ElementType::Int64;
  return {{type, {logits[0], toDimension(c.integer(1))}}};
}

/// Only the output's declaration says how many bits are wanted.
OutputTypes randomBitsRule(const OpContext& c) {
  expectType(c, 0, {ElementType::UInt64});
  const std::string algorithm = c.options() ? c.options().enumName("algorithm") : "DEFAULT";
  const bool philox = algorithm == "DEFAULT" || algorithm == "PHILOX";
  require(philox || algorithm == "THREEFRY", "its algorithm {} is not known", algorithm);
  if (!philox || c.shape(0) != Shape{3}) expectShape(c, 0, {2});
  const ArrayType bits = c.declaredOutput(1).arrayType();
  require(isInteger(bits.element) && elementSize(bits.element) >= 4, "its bits must be 32- or 64-bit integers, not {}",
          bits.element);
  return {c.arrayType(0), bits};
}

}  // namespace

std::vector<OpSpec> randomOps() {
  constexpr Category math = Category::Math;
  return {
      {"RANDOM_UNIFORM", math, "shape", "output", "RandomOptions", randomFloatsRule,
       "Draws numbers evenly from 0 up to 1.", true},
      {"RANDOM_STANDARD_NORMAL", math, "shape", "output", "RandomOptions", randomFloatsRule,
       "Draws normally distributed numbers with mean 0 and variance 1.", true},
      {"MULTINOMIAL", math, "logits num_samples", "classes", "RandomOptions", multinomialRule,
       "Draws classes for each row, with the probabilities that its logits give.", true},
      {"STABLEHLO_RNG_BIT_GENERATOR", math, "state", "next_state bits", "StablehloRngBitGeneratorOptions",
       randomBitsRule, "Gives pseudo-random bits from a key and a counter, by Philox or Threefry."},
  };
}

}  // namespace flatlens

// Quantization outside a delegate, where scales are arguments and tensors hold plain integers.

#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

/// The scales and the zero points, shaped to stretch over the input.
std::array<Term, 2> scalesOf(Composer& c) {
  constexpr ElementType real = ElementType::Float32;
  if (!c["scales"]) return {c.operand("scale", real), c.operand("zero_point", real)};
  Shape shape(std::max(c.rank(c["input"]), 1), 1);
  shape[c.axis("axis", c["input"])] = -1;
  return {c.reshaped(c.operand("scales", real), shape),
          c["zero_points"] ? c.reshaped(c.operand("zero_points", real), shape) : c.number(0, real)};
}

/// It multiplies by the scale's inverse, and ties go to even.
Terms quantized(Composer& c) {
  const auto [scale, zeroPoint] = scalesOf(c);
  const Term steps = c.apply("MUL", {c["input"], c.apply("DIV", {c.number(1, c.type(scale)), scale})});
  const Term stored = c.apply("ADD", {c.apply("ROUND", {steps}), zeroPoint});
  return {c.apply("MINIMUM", {c.apply("MAXIMUM", {stored, c.operand("quant_min", c.type(scale))}),
                              c.operand("quant_max", c.type(scale))})};
}

Terms dequantized(Composer& c) {
  const auto [scale, zeroPoint] = scalesOf(c);
  return {c.apply("MUL", {c.apply("SUB", {c.operand("input", c.type(scale)), zeroPoint}), scale})};
}

void enterQuantized(Catalog& ops) {
  const auto conversion = [&](const char* name, const char* parameters, Compose compose) {
    enter(ops, fmt::format("quantized_decomposed::{}.out", name), Category::Quantization, parameters, compose)
        .standsAs(Standing::Conversion)
        .sameAs(compose == quantized ? "QUANTIZE" : "DEQUANTIZE");
  };
  conversion("quantize_per_tensor", "*input scale zero_point quant_min quant_max dtype", quantized);
  conversion("dequantize_per_tensor", "*input scale zero_point quant_min quant_max dtype out_dtype", dequantized);
  conversion("dequantize_per_channel", "*input *scales *zero_points axis quant_min quant_max dtype out_dtype",
             dequantized);
}

const Family quantizedKernels(enterQuantized, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et

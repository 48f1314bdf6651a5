#include "core/model/mx_blocks.h"
#include "core/ops/expectations.h"
#include "core/ops/families.h"
#include "core/ops/shape_math.h"

namespace flatlens {
namespace {

void requireAlikeInType(const OpContext& c, int first, int second) {
  if (c.type(first) != c.type(second))
    fail("its inputs must have one type, but {} is {} and {} is {}", c.spec().inputRole(first), c.type(first),
         c.spec().inputRole(second), c.type(second));
}

OutputTypes unaryRule(const OpContext& c) { return {c.arrayType(0)}; }

OutputTypes binaryRule(const OpContext& c) {
  requireAlikeInType(c, 0, 1);
  return {{c.type(0), broadcastShapes(c.shape(0), c.shape(1))}};
}

/// An old form of quantized LSTM cells narrows the product of two 16-bit gates.
OutputTypes mulRule(const OpContext& c) {
  OutputTypes outputs = binaryRule(c);
  const ElementType declared = c.declaredOutput(0).type;
  if (c.type(0) == ElementType::Int16 && (declared == ElementType::Int8 || declared == ElementType::UInt8))
    outputs[0].element = declared;
  return outputs;
}

OutputTypes comparisonRule(const OpContext& c) { return {{ElementType::Bool, binaryRule(c)[0].shape}}; }

OutputTypes addNRule(const OpContext& c) {
  for (int i = 1; i < c.inputCount(); ++i)
    if (c.arrayType(i) != c.arrayType(0))
      fail("its inputs must be alike, but input 0 is {} and input {} is {}", c.arrayType(0).text(), i,
           c.arrayType(i).text());
  return {c.arrayType(0)};
}

OutputTypes selectV2Rule(const OpContext& c) {
  expectType(c, 0, {ElementType::Bool});
  requireAlikeInType(c, 1, 2);
  const Shape shape = broadcastShapes(c.shape(0), broadcastShapes(c.shape(1), c.shape(2)));
  // Converters mix scalars with lists of one here, and LiteRT keeps the declared rank.
  const Shape& declared = c.declaredOutput(0).shape;
  return {{c.type(1), elementCount(shape) == 1 && elementCount(declared) == 1 ? declared : shape}};
}

OutputTypes selectRule(const OpContext& c) {
  const Shape& condition = c.shape(0);
  const Shape& values = c.shape(1);
  if (elementCount(condition) == 1 && elementCount(values) == 1 && elementCount(c.shape(2)) == 1)
    return selectV2Rule(c);
  expectType(c, 0, {ElementType::Bool});
  if (c.arrayType(1) != c.arrayType(2))
    fail("its x and y must be alike but are {} and {}", c.arrayType(1).text(), c.arrayType(2).text());
  const bool picksRows = condition.size() == 1 && !values.empty() && condition[0] == values[0];
  if (condition != values && !condition.empty() && !picksRows)
    fail("its condition {} must be a scalar, or match {} or its first axis", shapeText(condition), shapeText(values));
  return {c.arrayType(1)};
}

OutputTypes complexPartRule(const OpContext& c) {
  const bool wide = c.type(0) == ElementType::Complex128;
  require(wide || c.type(0) == ElementType::Complex64, "its input must be complex but is {}", c.type(0));
  return {{wide ? ElementType::Float64 : ElementType::Float32, c.shape(0)}};
}

OutputTypes castRule(const OpContext& c) { return {{c.declaredOutput(0).type, c.shape(0)}}; }

OutputTypes quantizeRule(const OpContext& c) {
  const ElementType type = c.declaredOutput(0).type;
  if (isMx(type)) return {{c.type(0), c.shape(0)}};
  require(isInteger(type), "its output must have an integer type but is {}", type);
  return castRule(c);
}

OutputTypes dequantizeRule(const OpContext& c) { return {{ElementType::Float32, c.shape(0)}}; }

OutputTypes bitcastRule(const OpContext& c) {
  const ElementType type = c.declaredOutput(0).type;
  const int from = storedBits(c.type(0));
  const int to = storedBits(type);
  require(from >= 8 && to >= 8, "{} cannot be read as {}", c.type(0), type);
  Shape shape = c.shape(0);
  if (from > to) shape.push_back(from / to);
  if (from < to) {
    if (shape.empty() || shape.back() != to / from)
      fail("{} needs a last axis of size {} to be read as {}", c.arrayType(0).text(), to / from, type);
    shape.pop_back();
  }
  return {{type, shape}};
}

}  // namespace

std::vector<OpSpec> elementwiseOps() {
  constexpr Category math = Category::Math;
  constexpr Category quantization = Category::Quantization;
  return {
      {"ADD", math, "a b", "output", "AddOptions", binaryRule, "Adds two tensors, with broadcasting."},
      {"SUB", math, "a b", "output", "SubOptions", binaryRule, "Subtracts b from a, with broadcasting."},
      {"MUL", math, "a b", "output", "MulOptions", mulRule,
       "Multiplies two tensors element by element, with broadcasting."},
      {"DIV", math, "a b", "output", "DivOptions", binaryRule, "Divides a by b; integers round toward zero."},
      {"ADD_N", math, "input*", "output", "AddNOptions", addNRule, "Adds any number of tensors of one shape."},
      {"FLOOR_DIV", math, "a b", "output", "FloorDivOptions", binaryRule, "Divides a by b and rounds down."},
      {"FLOOR_MOD", math, "a b", "output", "FloorModOptions", binaryRule,
       "Gives the remainder of a divided by b, with the sign of b."},
      {"POW", math, "base exponent", "output", "PowOptions", binaryRule, "Raises each base to its exponent."},
      {"SQUARED_DIFFERENCE", math, "a b", "output", "SquaredDifferenceOptions", binaryRule,
       "Squares the difference of two tensors."},
      {"MAXIMUM", math, "a b", "output", "MaximumMinimumOptions", binaryRule,
       "Takes the greater of each pair of stored values."},
      {"MINIMUM", math, "a b", "output", "MaximumMinimumOptions", binaryRule,
       "Takes the lesser of each pair of stored values."},
      {"ATAN2", math, "y x", "output", "ATan2Options", binaryRule, "Gives the angle of each point (x, y) in radians."},
      {"BITWISE_XOR", math, "a b", "output", "BitwiseXorOptions", binaryRule,
       "Sets the bits in which two integers differ."},
      {"RIGHT_SHIFT", math, "input bits", "output", "RightShiftOptions", binaryRule,
       "Shifts integers right, keeping their sign."},

      {"EQUAL", math, "a b", "output", "EqualOptions", comparisonRule, "Tells where a equals b."},
      {"NOT_EQUAL", math, "a b", "output", "NotEqualOptions", comparisonRule, "Tells where a differs from b."},
      {"LESS", math, "a b", "output", "LessOptions", comparisonRule, "Tells where a is less than b."},
      {"LESS_EQUAL", math, "a b", "output", "LessEqualOptions", comparisonRule, "Tells where a is at most b."},
      {"GREATER", math, "a b", "output", "GreaterOptions", comparisonRule, "Tells where a is greater than b."},
      {"GREATER_EQUAL", math, "a b", "output", "GreaterEqualOptions", comparisonRule, "Tells where a is at least b."},
      {"LOGICAL_AND", math, "a b", "output", "LogicalAndOptions", comparisonRule, "Tells where both are true."},
      {"LOGICAL_OR", math, "a b", "output", "LogicalOrOptions", comparisonRule, "Tells where either is true."},
      {"LOGICAL_NOT", math, "input", "output", "LogicalNotOptions", unaryRule, "Swaps true and false."},
      {"SELECT", math, "condition x y", "output", "SelectOptions", selectRule,
       "Takes elements or whole rows from x where the condition holds, and from y elsewhere."},
      {"SELECT_V2", math, "condition x y", "output", "SelectV2Options", selectV2Rule,
       "Takes elements from x where the condition holds and from y elsewhere, with broadcasting."},

      {"ABS", math, "input", "output", "AbsOptions", unaryRule, "Gives absolute values."},
      {"NEG", math, "input", "output", "NegOptions", unaryRule, "Changes the sign of each element."},
      {"SIGN", math, "input", "output", "SignOptions", unaryRule, "Gives -1, 0 or 1 by the sign of each element."},
      {"CEIL", math, "input", "output", "", unaryRule, "Rounds up to a whole number."},
      {"FLOOR", math, "input", "output", "", unaryRule, "Rounds down to a whole number."},
      {"ROUND", math, "input", "output", "", unaryRule, "Rounds to the nearest whole number, with ties to even."},
      {"SIN", math, "input", "output", "", unaryRule, "Gives the sine of angles in radians."},
      {"COS", math, "input", "output", "CosOptions", unaryRule, "Gives the cosine of angles in radians."},
      {"EXP", math, "input", "output", "ExpOptions", unaryRule, "Raises e to the power of each element."},
      {"LOG", math, "input", "output", "", unaryRule, "Gives natural logarithms."},
      {"SQRT", math, "input", "output", "", unaryRule, "Gives square roots."},
      {"RSQRT", math, "input", "output", "", unaryRule, "Gives one over the square root of each element."},
      {"SQUARE", math, "input", "output", "SquareOptions", unaryRule, "Multiplies each element by itself."},
      {"REAL", math, "input", "output", "", complexPartRule, "Gives the real part of complex numbers."},
      {"IMAG", math, "input", "output", "", complexPartRule, "Gives the imaginary part of complex numbers."},
      {"COMPLEX_ABS", math, "input", "output", "", complexPartRule, "Gives the magnitude of complex numbers."},

      {"CAST", quantization, "input", "output", "CastOptions", castRule,
       "Converts stored values to the output's type, ignoring quantization."},
      {"BITCAST", quantization, "input", "output", "BitcastOptions", bitcastRule,
       "Reads the same bytes as the output's type."},
      {"QUANTIZE", quantization, "input", "output", "QuantizeOptions", quantizeRule,
       "Turns real or quantized values into integers with the output's scale and zero point."},
      {"DEQUANTIZE", quantization, "input", "output", "DequantizeOptions", dequantizeRule,
       "Turns quantized or 16-bit floating-point values into float32."},
      {"FAKE_QUANT", quantization, "input", "output", "FakeQuantOptions", unaryRule,
       "Rounds real values to the steps that quantizing them would leave."},
  };
}

}  // namespace flatlens

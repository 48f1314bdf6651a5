// Element-wise operators as formulas of commoner ones.

#include <numbers>
#include <numeric>

#include "core/ops/declared_op.h"
#include "core/ops/op_spec.h"
#include "core/ops/tflite/custom/flex_functions.h"
#include "core/tools/adapt/formula.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {
namespace {

/// Abramowitz and Stegun, 7.1.26, which is within 1.5e-7.
Term errorFunction(Term x) {
  const Term size = x.abs();
  const Term t = 1.0 / (size * 0.3275911 + 1.0);
  Term sum = t * 1.061405429;
  for (const double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592}) sum = (sum + coefficient) * t;
  const Term ofSize = 1.0 - sum * (-(x * x)).exp();
  return ofSize * (x / size.atLeast(1e-30));
}

Term twoSlopes(Term x, auto slope) {
  const Term above = x.atLeast(0);
  return above + x.atMost(0) * slope;
}

/// DIV rounds towards zero, which is one too high where a remainder is left whose sign is not the divisor's.
Term flooredQuotient(Term a, Term b) {
  if (isFloat((*a.writer)[a.id].type)) return (a / b).apply("FLOOR");
  const Term quotient = a / b;
  const Term left = a - quotient * b;
  const Term isNegative = left.with("LESS", 0.0);
  const Term signsDiffer = isNegative.with("NOT_EQUAL", b.with("LESS", 0.0));
  return quotient - signsDiffer.with("LOGICAL_AND", left.with("NOT_EQUAL", 0.0)).as(ElementType::Int32);
}

struct Arguments {
  const Operator& op;
  Term x;
  Term y;
};

struct Formula {
  std::string_view type;
  Term (*write)(const Arguments&);
  TypeSet types = ElementType::Float32;
};

Term gelu(const Arguments& v) {
  const Term x = v.x;
  const Term curve = v.op.options.flag("approximate")
                         ? ((x * x * x * 0.044715 + x) * std::sqrt(2 / std::numbers::pi)).apply("TANH")
                         : errorFunction(x * std::sqrt(0.5));
  return (curve + 1.0) * x * 0.5;
}

Term hyperbolic(Term x, std::string_view join) {
  const Term growth = x.exp();
  return growth.with(join, 1.0 / growth) * 0.5;
}

const Formula* findFormula(std::string_view type) {
  using enum ElementType;
  using V = const Arguments&;
  static const std::vector<Formula> formulas{
      {"ABS", [](V v) { return v.x.with("MAXIMUM", -v.x); }, Float32 | Int32},
      {"FLOOR_DIV", [](V v) { return flooredQuotient(v.x, v.y); }, Float32 | Int32},
      {"FLOOR_MOD", [](V v) { return v.x - flooredQuotient(v.x, v.y) * v.y; }, Int32},
      {"GELU", gelu},
      {"HARD_SWISH", [](V v) { return (v.x + 3.0).atLeast(0).atMost(6) * v.x / 6.0; }},
      {"LEAKY_RELU", [](V v) { return twoSlopes(v.x, double{v.op.options.real("alpha")}); }},
      {"NEG", [](V v) { return -v.x; }, Float32 | Int32},
      {"PRELU", [](V v) { return twoSlopes(v.x, v.y); }},
      {"RELU", [](V v) { return v.x.atLeast(0); }},
      {"RELU6", [](V v) { return v.x.atLeast(0).atMost(6); }},
      {"RELU_0_TO_1", [](V v) { return v.x.atLeast(0).atMost(1); }},
      {"RELU_N1_TO_1", [](V v) { return v.x.atLeast(-1).atMost(1); }},
      {"RSQRT", [](V v) { return 1.0 / v.x.apply("SQRT"); }},
      {"SIGN", [](V v) { return (v.x * 0x1p100 * 0x1p100).atLeast(-1).atMost(1); }},
      {"SQUARE", [](V v) { return v.x * v.x; }, Float32 | Int32},
      {"SQUARED_DIFFERENCE",
       [](V v) {
         const Term difference = v.x - v.y;
         return difference * difference;
       }},
      {"CUSTOM:FlexAtan", [](V v) { return v.x.with("ATAN2", v.x * 0.0 + 1.0); }},
      {"CUSTOM:FlexCosh", [](V v) { return hyperbolic(v.x, "ADD"); }},
      {"CUSTOM:FlexErf", [](V v) { return errorFunction(v.x); }},
      {"CUSTOM:FlexErfc", [](V v) { return 1.0 - errorFunction(v.x); }},
      {"CUSTOM:FlexExpm1", [](V v) { return v.x.exp() - 1.0; }},
      {"CUSTOM:FlexLog1p", [](V v) { return (v.x + 1.0).apply("LOG"); }},
      {"CUSTOM:FlexReciprocal", [](V v) { return 1.0 / v.x; }},
      {"CUSTOM:FlexSelu", [](V v) { return twoSlopes(v.x.apply("ELU"), double{seluAlpha}) * double{seluScale}; }},
      {"CUSTOM:FlexSinh", [](V v) { return hyperbolic(v.x, "SUB"); }},
      {"CUSTOM:FlexSoftplus",
       [](V v) {
         const Term above = v.x.atLeast(0);
         return above + ((-v.x.abs()).exp() + 1.0).apply("LOG");
       }},
      {"CUSTOM:FlexSoftsign", [](V v) { return v.x / (v.x.abs() + 1.0); }},
      {"CUSTOM:FlexTan", [](V v) {
         const Term sine = v.x.apply("SIN");
         return sine / v.x.apply("COS");
       }}};
  const auto found = std::ranges::find(formulas, type, &Formula::type);
  return found == formulas.end() ? nullptr : &*found;
}

bool writeFormula(GraphWriter& writer, const Operator& op) {
  const Formula* formula = findFormula(op.type());
  if (!formula || !formula->types.contains(writer[op.inputs[0]].type)) return false;
  writer.deliver(formula->write({op, {&writer, op.inputs.front()}, {&writer, op.inputs.back()}}).id, op.outputs[0]);
  return true;
}

std::optional<Term> constantPower(Term x, const Array& exponent) {
  const double power =
      exponent.size() == 1 && exponent.rank() <= std::ssize((*x.writer)[x.id].shape) ? exponent.number(0) : 0;
  if (std::abs(power) == 0.5) return x.apply(power > 0 ? "SQRT" : "RSQRT");
  if (power != std::round(power) || power == 0 || std::abs(power) > 8) return std::nullopt;
  Term product = x;
  for (int factors = 1; factors < std::abs(power); ++factors) product = product * x;
  return power > 0 ? product : 1.0 / product;
}

/// A tensor with the same bytes, of which the scale is 1.
TensorId withUnitScale(GraphWriter& writer, TensorId plain) {
  const TensorId scaled = writer.like(plain, "scaled");
  writer.graph.tensors.edit(scaled).quantization = {{1}, {0}};
  return writer.reshaped(plain, Shape(writer[plain].shape), scaled);
}

/// Those that only some forms of an operator have.
std::optional<Term> specialForm(GraphWriter& writer, const Operator& op) {
  using enum ElementType;
  const DeclaredOp declared(writer.model, writer.graph, op);
  const auto input = [&](size_t index) { return Term{&writer, op.inputs[index]}; };
  const ElementType from = declared.input(0).type, to = declared.output().type;
  if (op.type() == "POW" && from == Float32 && writer.isConstant(op.inputs[1]))
    return constantPower(input(0), writer.value(op.inputs[1]));
  if (op.type() == "ADD_N" && (Float32 | Int32).contains(from))
    return std::accumulate(op.inputs.begin() + 1, op.inputs.end(), input(0), [&](Term sum, TensorId next) {
      return sum + Term{&writer, next};
    });
  if (op.type() == "SOFTMAX" && from == Float32 && op.options.real("beta") != 1)
    return Term{&writer, writer.addWith("SOFTMAX", {(input(0) * double{op.options.real("beta")}).id},
                                        Record("SoftmaxOptions").setReal("beta", 1))};
  if (op.type() == "SELECT_V2" && to == Int32) {
    const Term difference = input(1) - input(2);
    return input(2) + input(0).as(Int32) * difference;
  }
  if (op.type() == "CAST" && from == UInt8 && to != UInt8 && hasFixedShape(declared.input(0))) {
    const Term real = Term{&writer, withUnitScale(writer, op.inputs[0])}.apply("DEQUANTIZE");
    return to == Float32 ? real : real.as(to);
  }
  if (opSpec(op).has(Trait::Quantizes) && from != to &&
      ((to == UInt8 && from != Int8) || (from == UInt8 && to != Int8))) {
    const TensorId between = writer.like(to == UInt8 ? op.outputs[0] : op.inputs[0], "signed");
    Tensor& tensor = writer.graph.tensors.edit(between);
    tensor.type = Int8;
    for (int64_t& zero : tensor.quantization.zeroPoints) zero -= 128;
    return Term{&writer, writer.converted(writer.converted(op.inputs[0], between), op.outputs[0])};
  }
  return std::nullopt;
}

}  // namespace

bool replaceFlexFunction(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  if (op.code->custom.empty()) return false;
  const std::string_view builtIn = opSpec(op).counterpart;
  if (builtIn.empty()) return writeFormula(writer, op);
  writer.add(builtIn, op.inputs, {}, op.outputs[0]);
  return true;
}

bool expandFunction(GraphWriter& writer, OperatorId /*id*/, const Operator& op) {
  if (writeFormula(writer, op)) return true;
  const std::optional<Term> result = specialForm(writer, op);
  if (result) writer.deliver(result->id, op.outputs[0]);
  return result.has_value();
}

}  // namespace flatlens

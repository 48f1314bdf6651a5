// ATen's operators on single elements.

#include "core/ops/executorch/entries.h"

namespace flatlens::et {
namespace {

Term self(Composer& c) { return c.operand("self", c.workingType()); }
Term other(Composer& c) { return c.operand("other", c.workingType()); }

/// These apply the native operator that the entry names as its counterpart.
Terms unary(Composer& c) { return {c.apply(c.op.spec().counterpart, {self(c)})}; }
Terms binary(Composer& c) { return {c.apply(c.op.spec().counterpart, {self(c), other(c)})}; }

Term timesAlpha(Composer& c, Term term) {
  return c.real("alpha") == 1 ? term : c.apply("MUL", {term, c.operand("alpha", c.type(term))});
}

Terms weightedSum(Composer& c) { return {c.apply(c.op.spec().counterpart, {self(c), timesAlpha(c, other(c))})}; }
Terms reversedDifference(Composer& c) { return {c.apply("SUB", {other(c), timesAlpha(c, self(c))})}; }

Term mapped(Composer& c, Term x, double (*function)(double)) {
  return c.compute({ElementType::Float64, c.shape(x)}, {c.cast(x, ElementType::Float64)},
                   [function](const std::vector<ArrayPtr>& inputs) {
                     Array output = inputs[0]->clone();
                     for (double& value : output.writable<double>()) value = function(value);
                     return output;
                   });
}

template <double (*function)(double)>
Terms byFormula(Composer& c) {
  return {mapped(c, c["self"], function)};
}

double reciprocalOf(double x) { return 1 / x; }
double isNotANumber(double x) { return std::isnan(x) ? 1 : 0; }
double isInfinite(double x) { return std::isinf(x) ? 1 : 0; }

Terms roundedQuotient(Composer& c) {
  const std::string mode = c.text("rounding_mode");
  const Term quotient = c.apply(mode == "floor" ? "FLOOR_DIV" : "DIV", {self(c), other(c)});
  return {mode == "trunc" && isFloat(c.type(quotient)) ? mapped(c, quotient, std::trunc) : quotient};
}

Terms power(Composer& c) {
  const Term base = self(c);
  if (!c["exponent"] && c.real("exponent") == 2) return {c.apply("MUL", {base, base})};
  return {c.apply("POW", {base, c.operand("exponent", c.workingType())})};
}

/// A tensor's own float type wins over a number's, and over integers.
Terms compared(Composer& c) {
  ElementType type = c.holdsReals("other") ? ElementType::Float32 : ElementType::Int64;
  if (c["other"] && c.type(c["other"]) == ElementType::Float64) type = ElementType::Float64;
  if (c.holdsReals("self") && (!c["other"] || type != ElementType::Float64) &&
      (!c["other"] || c.type(c["self"]) == ElementType::Float64 || type == ElementType::Int64))
    type = c.type(c["self"]);
  return {c.apply(c.op.spec().counterpart, {c.operand("self", type), c.operand("other", type)})};
}

Terms logical(Composer& c) {
  require(c.op.declaredOutput(0).type == ElementType::Bool, "flatlens has it for BOOL only");
  Terms operands{c.operand("self", ElementType::Bool)};
  if (c["other"]) operands.push_back(c.operand("other", ElementType::Bool));
  return {c.apply(c.op.spec().counterpart, operands)};
}

Terms clamped(Composer& c) {
  const auto& parameters = c.op.spec().formAs<KernelForm>()->parameters;
  Term x = self(c);
  for (const size_t i : {1, 2})
    if (const char* limit = parameters[i].name.c_str(); c[limit] || c.has(limit))
      x = c.apply(i == 1 ? "MAXIMUM" : "MINIMUM", {x, c.operand(limit, c.workingType())});
  return {x};
}

Terms rectified(Composer& c) {
  const Term x = self(c);
  return {isFloat(c.type(x)) ? c.apply("RELU", {x}) : c.apply("MAXIMUM", {x, c.number(0, c.type(x))})};
}

Terms leaky(Composer& c) { return {c.apply("LEAKY_RELU", {self(c)}, {{"alpha", c.real("negative_slope")}})}; }
Terms gaussian(Composer& c) { return {c.apply("GELU", {self(c)}, {{"approximate", c.text("approximate") == "tanh"}})}; }

Terms exponentialUnit(Composer& c) {
  const Term x = self(c);
  const auto times = [&](Term term, const char* name) { return c.apply("MUL", {term, c.operand(name, c.type(x))}); };
  const Term below = times(c.cast(mapped(c, times(x, "input_scale"), std::expm1), c.type(x)), "alpha");
  return {times(c.apply("SELECT_V2", {c.apply("GREATER", {x, c.number(0, c.type(x))}), x, below}), "scale")};
}

Terms chosen(Composer& c) {
  return {c.apply("SELECT_V2", {c.operand("condition", ElementType::Bool), self(c), other(c)})};
}

Terms maskedFill(Composer& c) {
  return {c.apply("SELECT_V2", {c["mask"], c.operand("value", c.workingType()), self(c)})};
}

void enterFunctions(Catalog& ops) {
  using enum Category;
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
  const auto out = [](const char* name) { return fmt::format("aten::{}.out", name); };
  for (const auto& [name, native] : Names{{"abs", "ABS"},
                                          {"neg", "NEG"},
                                          {"sign", "SIGN"},
                                          {"ceil", "CEIL"},
                                          {"floor", "FLOOR"},
                                          {"round", "ROUND"},
                                          {"sin", "SIN"},
                                          {"cos", "COS"},
                                          {"exp", "EXP"},
                                          {"log", "LOG"},
                                          {"sqrt", "SQRT"},
                                          {"rsqrt", "RSQRT"}})
    enter(ops, out(name), Math, "*self", unary).sameAs(native);
  for (const auto& [name, compose] :
       std::initializer_list<std::pair<const char*, Compose>>{{"erf", byFormula<std::erf>},
                                                              {"expm1", byFormula<std::expm1>},
                                                              {"log1p", byFormula<std::log1p>},
                                                              {"log2", byFormula<std::log2>},
                                                              {"log10", byFormula<std::log10>},
                                                              {"tan", byFormula<std::tan>},
                                                              {"atan", byFormula<std::atan>},
                                                              {"trunc", byFormula<std::trunc>},
                                                              {"reciprocal", byFormula<reciprocalOf>},
                                                              {"isnan", byFormula<isNotANumber>},
                                                              {"isinf", byFormula<isInfinite>}})
    enter(ops, out(name), Math, "*self", compose);
  enter(ops, out("sigmoid"), Activation, "*self", unary).sameAs("LOGISTIC");
  enter(ops, out("tanh"), Activation, "*self", unary).sameAs("TANH");
  enter(ops, out("relu"), Activation, "*self", rectified).sameAs("RELU").standsAs(Standing::Activation);
  enter(ops, out("hardtanh"), Activation, "*self min_val max_val", clamped)
      .sameAs("RELU6")
      .standsAs(Standing::Activation);
  enter(ops, out("clamp"), Math, "*self min max", clamped);
  enter(ops, out("leaky_relu"), Activation, "*self negative_slope", leaky).sameAs("LEAKY_RELU");
  enter(ops, out("gelu"), Activation, "*self approximate", gaussian).sameAs("GELU");
  enter(ops, out("elu"), Activation, "*self alpha scale input_scale", exponentialUnit).sameAs("ELU");

  for (const auto& [name, native] : Names{{"add", "ADD"}, {"sub", "SUB"}}) {
    enter(ops, out(name), Math, "*self *other alpha", weightedSum).sameAs(native);
    enter(ops, fmt::format("aten::{}.Scalar_out", name), Math, "*self other alpha", weightedSum).sameAs(native);
  }
  for (const auto& [name, native] : Names{{"mul", "MUL"}, {"div", "DIV"}}) {
    enter(ops, out(name), Math, "*self *other", binary).sameAs(native);
    enter(ops, fmt::format("aten::{}.Scalar_out", name), Math, "*self other", binary).sameAs(native);
  }
  enter(ops, out("minimum"), Math, "*self *other", binary).sameAs("MINIMUM");
  enter(ops, out("maximum"), Math, "*self *other", binary).sameAs("MAXIMUM");
  enter(ops, "aten::remainder.Scalar_out", Math, "*self other", binary).sameAs("FLOOR_MOD");
  enter(ops, "aten::remainder.Tensor_out", Math, "*self *other", binary).sameAs("FLOOR_MOD");
  enter(ops, "aten::rsub.Scalar_out", Math, "*self other alpha", reversedDifference).sameAs("SUB");
  enter(ops, "aten::div.out_mode", Math, "*self *other rounding_mode", roundedQuotient);
  enter(ops, "aten::pow.Tensor_Scalar_out", Math, "*self exponent", power).sameAs("POW");
  enter(ops, "aten::pow.Tensor_Tensor_out", Math, "*self *exponent", power).sameAs("POW");

  for (const auto& [name, native] : Names{{"eq", "EQUAL"},
                                          {"ne", "NOT_EQUAL"},
                                          {"lt", "LESS"},
                                          {"le", "LESS_EQUAL"},
                                          {"gt", "GREATER"},
                                          {"ge", "GREATER_EQUAL"}}) {
    enter(ops, fmt::format("aten::{}.Tensor_out", name), Math, "*self *other", compared).sameAs(native);
    enter(ops, fmt::format("aten::{}.Scalar_out", name), Math, "*self other", compared).sameAs(native);
  }
  for (const auto& [name, native] : Names{{"and", "LOGICAL_AND"}, {"or", "LOGICAL_OR"}}) {
    enter(ops, fmt::format("aten::logical_{}.out", name), Math, "*self *other", logical).sameAs(native);
    enter(ops, fmt::format("aten::bitwise_{}.Tensor_out", name), Math, "*self *other", logical).sameAs(native);
  }
  for (const char* name : {"logical_not", "bitwise_not"})
    enter(ops, out(name), Math, "*self", logical).sameAs("LOGICAL_NOT");
  enter(ops, "aten::where.self_out", Math, "*condition *self *other", chosen).sameAs("SELECT_V2");
  enter(ops, "aten::masked_fill.Scalar_out", Math, "*self *mask value", maskedFill).sameAs("SELECT_V2");
}

const Family atenFunctions(enterFunctions, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et

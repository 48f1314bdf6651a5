// TensorFlow's element-wise operators that a model calls through Flex, by their definitions.

#include "core/ops/tflite/custom/flex_functions.h"

#include "core/ops/catalog.h"
#include "core/ops/tflite/elementwise/elementwise.h"

namespace flatlens {
namespace {

struct FlexFunction {
  const char* type;
  const char* counterpart;
  float (*compute)(float x, float y);
  bool isBinary = false;
};

constexpr auto flexFunctions = std::to_array<FlexFunction>({
    {"CUSTOM:FlexAbs", "ABS", [](float x, float) { return std::abs(x); }},
    {"CUSTOM:FlexAtan", "", [](float x, float) { return std::atan(x); }},
    {"CUSTOM:FlexCos", "COS", [](float x, float) { return std::cos(x); }},
    {"CUSTOM:FlexCosh", "", [](float x, float) { return std::cosh(x); }},
    {"CUSTOM:FlexElu", "ELU", [](float x, float) { return x > 0 ? x : std::expm1(x); }},
    {"CUSTOM:FlexErf", "", [](float x, float) { return std::erf(x); }},
    {"CUSTOM:FlexErfc", "", [](float x, float) { return std::erfc(x); }},
    {"CUSTOM:FlexExp", "EXP", [](float x, float) { return std::exp(x); }},
    {"CUSTOM:FlexExpm1", "", [](float x, float) { return std::expm1(x); }},
    {"CUSTOM:FlexLog", "LOG", [](float x, float) { return std::log(x); }},
    {"CUSTOM:FlexLog1p", "", [](float x, float) { return std::log1p(x); }},
    {"CUSTOM:FlexNeg", "NEG", [](float x, float) { return -x; }},
    {"CUSTOM:FlexReciprocal", "", [](float x, float) { return 1 / x; }},
    {"CUSTOM:FlexRelu", "RELU", [](float x, float) { return std::max(x, 0.0F); }},
    {"CUSTOM:FlexRelu6", "RELU6", [](float x, float) { return std::clamp(x, 0.0F, 6.0F); }},
    {"CUSTOM:FlexRsqrt", "RSQRT", [](float x, float) { return 1 / std::sqrt(x); }},
    {"CUSTOM:FlexSelu", "", [](float x, float) { return seluScale * (x > 0 ? x : seluAlpha * std::expm1(x)); }},
    {"CUSTOM:FlexSigmoid", "LOGISTIC", [](float x, float) { return 1 / (1 + std::exp(-x)); }},
    {"CUSTOM:FlexSin", "SIN", [](float x, float) { return std::sin(x); }},
    {"CUSTOM:FlexSinh", "", [](float x, float) { return std::sinh(x); }},
    {"CUSTOM:FlexSoftplus", "", [](float x, float) { return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }},
    {"CUSTOM:FlexSoftsign", "", [](float x, float) { return x / (1 + std::abs(x)); }},
    {"CUSTOM:FlexSqrt", "SQRT", [](float x, float) { return std::sqrt(x); }},
    {"CUSTOM:FlexSquare", "SQUARE", [](float x, float) { return x * x; }},
    {"CUSTOM:FlexTan", "", [](float x, float) { return std::tan(x); }},
    {"CUSTOM:FlexTanh", "TANH", [](float x, float) { return std::tanh(x); }},
    {"CUSTOM:FlexMaximum", "MAXIMUM", [](float a, float b) { return std::max(a, b); }, true},
    {"CUSTOM:FlexMinimum", "MINIMUM", [](float a, float b) { return std::min(a, b); }, true},
    {"CUSTOM:FlexMul", "MUL", [](float a, float b) { return a * b; }, true},
    {"CUSTOM:FlexPow", "POW", [](float a, float b) { return std::pow(a, b); }, true},
    {"CUSTOM:FlexRealDiv", "DIV", [](float a, float b) { return a / b; }, true},
    {"CUSTOM:FlexSquaredDifference", "SQUARED_DIFFERENCE", [](float a, float b) { return (a - b) * (a - b); }, true},
    {"CUSTOM:FlexSub", "SUB", [](float a, float b) { return a - b; }, true},
});

ElementMap prepareFlexFunction(const KernelSetup& op) {
  const FlexFunction& function = *std::ranges::find(flexFunctions, op.spec().type, &FlexFunction::type);
  if (function.isBinary)
    return mapBinary<float>([compute = function.compute](float a, float b) { return compute(a, b); });
  return mapUnary<float>([compute = function.compute](float x) { return compute(x, 0); });
}

const Family flexElementwise([](Catalog& ops) {
  for (const FlexFunction& function : flexFunctions)
    ops.add(std::string_view(function.type), Category::Custom, function.isBinary ? Roles{"a", "b"} : Roles{"input"}, "",
            "TensorFlow's element-wise function of that name.")
        .computes(function.isBinary ? broadcastRule : likeInput, elementwise(ElementType::Float32))
        .form(ElementwiseForm{prepareFlexFunction, function.isBinary ? "f({}, {})" : "f({})"})
        .sameAs(function.counterpart);
});

}  // namespace
}  // namespace flatlens

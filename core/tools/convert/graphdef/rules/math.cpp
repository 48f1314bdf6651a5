// Nodes that work element by element, reduce, or draw random numbers.

#include <cmath>

#include "core/tools/convert/graphdef/node.h"

namespace flatlens::lowering {
namespace {

constexpr ElementType float32 = ElementType::Float32;

Values sameOperands(const Node& n, std::string_view builtin) { return {n.draft.emit(builtin, n.inputs())}; }

Values floatFunction(const Node& n, std::string_view builtin) { return {n.draft.emit(builtin, {n.floatInput(0)})}; }

Values comparison(const Node& n, std::string_view builtin) {
  require(n.flag("incompatible_shape_error", true), "incompatible_shape_error must be true");
  return {n.draft.emit(builtin, n.inputs(), {}, ElementType::Bool)};
}

Values selection(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, n.inputs(), {}, n.input(1)->element())};
}

Values sumOfAll(const Node& n, std::string_view builtin) {
  return n.inputCount() == 1 ? n.inputs() : sameOperands(n, builtin);
}

Values square(const Node& n, std::string_view builtin) {
  Value* x = n.input(0);
  return {x->element() == float32 ? n.draft.emit(builtin, {x}) : n.draft.emit("MUL", {x, x})};
}

Values reciprocal(const Node& n, std::string_view builtin) {
  Value* x = n.floatInput(0);
  return {n.draft.emit(builtin, {n.draft.scalar(1, x->element()), x})};
}

Values clip(const Node& n, std::string_view /*builtin*/) {
  return {n.draft.emit("MAXIMUM", {n.draft.emit("MINIMUM", {n.input(0), n.input(2)}), n.input(1)})};
}

Values softmax(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.floatInput(0)}, Record("SoftmaxOptions").setReal("beta", 1))};
}

Values leakyRelu(const Node& n, std::string_view builtin) {
  return {n.draft.emit(builtin, {n.floatInput(0)}, Record("LeakyReluOptions").setReal("alpha", n.real("alpha", 0.2F)))};
}

/// max(x, 0) + log(1 + exp(-|x|)), which cannot overflow.
Values softplus(const Node& n, std::string_view /*builtin*/) {
  Draft& d = n.draft;
  Value* x = n.floatInput(0);
  Value* decay = d.emit("EXP", {d.emit("NEG", {d.emit("ABS", {x})})});
  return {d.emit("ADD", {d.emit("RELU", {x}), d.emit("LOG", {d.emit("ADD", {decay, d.scalar(1, float32)})})})};
}

Values softsign(const Node& n, std::string_view /*builtin*/) {
  Draft& d = n.draft;
  Value* x = n.floatInput(0);
  return {d.emit("DIV", {x, d.emit("ADD", {d.emit("ABS", {x}), d.scalar(1, float32)})})};
}

Values selu(const Node& n, std::string_view /*builtin*/) {
  constexpr double scale = 1.0507009873554805;
  constexpr double alpha = 1.6732632423543772;
  Draft& d = n.draft;
  Value* x = n.floatInput(0);
  Value* below = d.emit("ELU", {d.emit("MINIMUM", {x, d.scalar(0, float32)})});
  return {d.emit("ADD", {d.emit("MUL", {d.emit("RELU", {x}), d.scalar(scale, float32)}),
                         d.emit("MUL", {below, d.scalar(scale * alpha, float32)})})};
}

Values castTo(const Node& n, std::string_view /*builtin*/) {
  require(!n.flag("Truncate"), "Truncate must be false");
  return {n.draft.cast(n.input(0), n.outputType())};
}

Values reduction(const Node& n, std::string_view builtin) {
  Value* axes = n.draft.indices(n.input(1));
  if (axes->constant && axes->constant->size() == 0) return {n.input(0)};
  return {
      n.draft.emit(builtin, {n.input(0), axes}, Record("ReducerOptions").setInteger("keep_dims", n.flag("keep_dims")))};
}

Values argExtreme(const Node& n, std::string_view builtin) {
  Record options(builtin == "ARG_MAX" ? "ArgMaxOptions" : "ArgMinOptions");
  options.setInteger("output_type", static_cast<int>(n.outputType()));
  return {n.draft.emit(builtin, {n.input(0), n.draft.indices(n.input(1))}, options, n.outputType())};
}

Values cumulativeSum(const Node& n, std::string_view builtin) {
  return {n.draft.emit(
      builtin, {n.input(0), n.draft.indices(n.input(1))},
      Record("CumsumOptions").setInteger("exclusive", n.flag("exclusive")).setInteger("reverse", n.flag("reverse")))};
}

Values topK(const Node& n, std::string_view builtin) {
  const Values best = n.draft.emitSeveral(builtin, {n.input(0), n.draft.indices(n.input(1))}, {},
                                          {n.input(0)->element(), ElementType::Int32});
  return {best[0], n.draft.cast(best[1], n.outputType(1))};
}

Values randomFloats(const Node& n, std::string_view builtin) {
  require(n.outputType() == float32, "TFLite has it for FLOAT32, not for {}", n.outputType());
  return {n.draft.emit(
      builtin, {n.draft.indices(n.input(0))},
      Record("RandomOptions").setInteger("seed", n.integer("seed")).setInteger("seed2", n.integer("seed2")), float32)};
}

/// For each channel, the range moved so that zero is one of its steps.
struct NudgedRanges {
  std::vector<float> low, high, step, inverseStep, zeroLevel;

  void add(float min, float max, float firstLevel, float lastLevel) {
    // A range of nothing gives zeros.
    const bool empty = min == 0 && max == 0;
    require(empty || min < max, "its range from {} to {} is empty", min, max);
    step.push_back(empty ? 1 : (max - min) / (lastLevel - firstLevel));
    inverseStep.push_back(empty ? 1 : (lastLevel - firstLevel) / (max - min));
    const float zeroPoint = std::round(std::clamp(firstLevel - min / step.back(), firstLevel, lastLevel));
    low.push_back(empty ? 0 : (firstLevel - zeroPoint) * step.back());
    high.push_back(empty ? 0 : (lastLevel - zeroPoint) * step.back());
    zeroLevel.push_back(std::floor(-low.back() * inverseStep.back() + 0.5F));
  }
};

/// LiteRT's FAKE_QUANT has neither a narrow range nor channels, and rounds ties differently, so this spells out
/// TensorFlow's arithmetic, in its order.
Values fakeQuantize(const Node& n, std::string_view /*builtin*/) {
  const int64_t bits = n.integer("num_bits", 8);
  require(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16");
  const bool hasArguments = n.type() == "FakeQuantWithMinMaxArgs";
  const Array mins = hasArguments ? Array::of<float>({}, {n.real("min", -6)}) : n.constantInput(1, "min");
  const Array maxes = hasArguments ? Array::of<float>({}, {n.real("max", 6)}) : n.constantInput(2, "max");
  require(mins.shape() == maxes.shape(), "its min and max differ in shape");
  NudgedRanges ranges;
  for (int64_t i = 0; i < mins.size(); ++i)
    ranges.add(mins.values<float>()[i], maxes.values<float>()[i], n.flag("narrow_range") ? 1 : 0, (1 << bits) - 1);

  Value* x = n.floatInput(0);
  const auto apply = [&](std::string_view type, const std::vector<float>& numbers) {
    x = n.draft.emit(type, {x, n.draft.constant(Array::of(mins.shape(), numbers))});
  };
  apply("MINIMUM", ranges.high);
  apply("MAXIMUM", ranges.low);
  apply("SUB", ranges.low);
  if (n.type() == "FakeQuantWithMinMaxVars")
    apply("DIV", ranges.step);
  else
    apply("MUL", ranges.inverseStep);
  apply("SUB", ranges.zeroLevel);
  x = n.draft.emit("FLOOR", {n.draft.emit("ADD", {x, n.draft.scalar(0.5, float32)})});
  apply("MUL", ranges.step);
  return {x};
}

}  // namespace

std::vector<NodeRule> mathNodeRules() {
  return {
      {"Add AddV2", sameOperands, "ADD"},
      {"Sub", sameOperands, "SUB"},
      {"Mul", sameOperands, "MUL"},
      {"Div RealDiv", sameOperands, "DIV"},
      {"FloorDiv", sameOperands, "FLOOR_DIV"},
      {"FloorMod", sameOperands, "FLOOR_MOD"},
      {"Pow", sameOperands, "POW"},
      {"Maximum", sameOperands, "MAXIMUM"},
      {"Minimum", sameOperands, "MINIMUM"},
      {"SquaredDifference", sameOperands, "SQUARED_DIFFERENCE"},
      {"Atan2", sameOperands, "ATAN2"},
      {"Abs", sameOperands, "ABS"},
      {"Neg", sameOperands, "NEG"},
      {"Sign", sameOperands, "SIGN"},
      {"LogicalAnd", sameOperands, "LOGICAL_AND"},
      {"LogicalOr", sameOperands, "LOGICAL_OR"},
      {"LogicalNot", sameOperands, "LOGICAL_NOT"},
      {"AddN", sumOfAll, "ADD_N"},
      {"Square", square, "SQUARE"},
      {"Reciprocal Inv", reciprocal, "DIV"},
      {"ClipByValue", clip},
      {"Equal", comparison, "EQUAL"},
      {"NotEqual", comparison, "NOT_EQUAL"},
      {"Less", comparison, "LESS"},
      {"LessEqual", comparison, "LESS_EQUAL"},
      {"Greater", comparison, "GREATER"},
      {"GreaterEqual", comparison, "GREATER_EQUAL"},
      {"Select", selection, "SELECT"},
      {"SelectV2", selection, "SELECT_V2"},
      {"Ceil", floatFunction, "CEIL"},
      {"Floor", floatFunction, "FLOOR"},
      {"Round Rint", floatFunction, "ROUND"},
      {"Sin", floatFunction, "SIN"},
      {"Cos", floatFunction, "COS"},
      {"Exp", floatFunction, "EXP"},
      {"Log", floatFunction, "LOG"},
      {"Sqrt", floatFunction, "SQRT"},
      {"Rsqrt", floatFunction, "RSQRT"},
      {"Relu", floatFunction, "RELU"},
      {"Relu6", floatFunction, "RELU6"},
      {"Elu", floatFunction, "ELU"},
      {"Sigmoid", floatFunction, "LOGISTIC"},
      {"Tanh", floatFunction, "TANH"},
      {"LogSoftmax", floatFunction, "LOG_SOFTMAX"},
      {"Softmax", softmax, "SOFTMAX"},
      {"LeakyRelu", leakyRelu, "LEAKY_RELU"},
      {"Softplus", softplus},
      {"Softsign", softsign},
      {"Selu", selu},
      {"Cast", castTo},
      {"Sum", reduction, "SUM"},
      {"Mean", reduction, "MEAN"},
      {"Prod", reduction, "REDUCE_PROD"},
      {"Max", reduction, "REDUCE_MAX"},
      {"Min", reduction, "REDUCE_MIN"},
      {"All", reduction, "REDUCE_ALL"},
      {"Any", reduction, "REDUCE_ANY"},
      {"ArgMax", argExtreme, "ARG_MAX"},
      {"ArgMin", argExtreme, "ARG_MIN"},
      {"Cumsum", cumulativeSum, "CUMSUM"},
      {"TopKV2", topK, "TOPK_V2"},
      {"RandomUniform", randomFloats, "RANDOM_UNIFORM"},
      {"RandomStandardNormal", randomFloats, "RANDOM_STANDARD_NORMAL"},
      {"FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", fakeQuantize},
  };
}

}  // namespace flatlens::lowering

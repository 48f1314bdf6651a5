#include "core/kernels/shape_math.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"

namespace flatlens {
namespace {

OutputTypes comparisonRule(const OpContext& c) { return {{ElementType::Bool, broadcastRule(c)[0].shape}}; }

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

/// For which orders of its operands a comparison is true. One function then serves all six.
struct Verdicts {
  bool less;
  bool equal;
  bool greater;
  const char* formula;

  /// Only "not equal" holds for a NaN.
  template <typename T>
  bool operator()(T a, T b) const {
    return a < b ? less : b < a ? greater : a == b ? equal : less && greater;
  }
};

/// 8-bit values are compared as real numbers rounded to 1/256.
ElementMap compareQuantized(const KernelSetup& op, Verdicts verdicts) {
  const auto scaleOf = [&](int input) {
    const Affine affine = Affine::ofInput(op, input);
    return CommonScale{affine.zeroPoint, 8, op.multiplier(affine.scale)};
  };
  return dispatch<int8_t, uint8_t>(op.type(0), [&]<typename T>() {
    return mapBinary<T, bool>([verdicts, scaleA = scaleOf(0), scaleB = scaleOf(1)](T a, T b, Trace trace) {
      const int32_t x = scaleA(a, trace, "offset of a");
      const int32_t y = scaleB(b, trace, "offset of b");
      return trace("comparison", verdicts(x, y), verdicts.formula, x, y);
    });
  });
}

ElementMap compareWith(const KernelSetup& op, Verdicts verdicts) {
  if (op.type(0) == ElementType::String && verdicts.less == verdicts.greater)
    return mapBinary<std::string_view, bool>(verdicts);
  if (isQuantizedInput(op) && op.type(0) != ElementType::Int16) return compareQuantized(op, verdicts);
  return inArithmeticType(op,
                          dispatch<float, int32_t, int64_t, bool, int16_t, int8_t, uint8_t, uint32_t, double>(
                              arithmeticType(op.type(0)), [&]<typename T>() { return mapBinary<T, bool>(verdicts); }));
}

constexpr Verdicts isEqual{false, true, false, "{} == {}"};
constexpr Verdicts isNotEqual{true, false, true, "{} != {}"};
constexpr Verdicts isLess{true, false, false, "{} < {}"};
constexpr Verdicts isLessOrEqual{true, true, false, "{} <= {}"};
constexpr Verdicts isGreater{false, false, true, "{} > {}"};
constexpr Verdicts isGreaterOrEqual{false, true, true, "{} >= {}"};

template <const Verdicts& verdicts>
ElementMap compare(const KernelSetup& op) {
  return compareWith(op, verdicts);
}

/// A NaN in either gives b, as in LiteRT.
template <bool greatest>
ElementMap prepareExtreme(const KernelSetup& op) {
  return mapBinaryOf<float, int8_t, uint8_t, int16_t, int32_t, int64_t, double>(
      op, [](auto a, auto b) { return (greatest ? a > b : a < b) ? a : b; });
}

template <size_t size>
void selectElements(const ElementRun& run) {
  using Element = std::array<uint8_t, size>;
  for (int64_t i = 0; i < run.count; ++i)
    static_cast<Element*>(run.output)[i] = run.input<Element>(run.input<bool>(0, i) ? 1 : 2, i);
}

ElementMap prepareSelect(const KernelSetup& op) {
  switch (elementSize(op.outputType())) {
    case 1: return selectElements<1>;
    case 2: return selectElements<2>;
    case 4: return selectElements<4>;
    case 8: return selectElements<8>;
    case 16: return selectElements<16>;
    default: fail("the type {} is not supported here", op.outputType());
  }
}

template <typename Function>
ElementMap prepareLogical(const KernelSetup& /*op*/) {
  return mapBinary<bool>(Function());
}

ElementMap prepareNot(const KernelSetup& /*op*/) { return mapUnary<bool>(std::logical_not()); }

const Family comparisons([](Catalog& ops) {
  using enum ElementType;
  ops.add("EQUAL", Category::Math, {"a", "b"}, "EqualOptions", "Tells where a equals b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool | String))
      .form(ElementwiseForm{compare<isEqual>, isEqual.formula})
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", takes<String>), since("2.13", takes<Int16>), "2.21"});
  ops.add("NOT_EQUAL", Category::Math, {"a", "b"}, "NotEqualOptions", "Tells where a differs from b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool | String))
      .form(ElementwiseForm{compare<isNotEqual>, isNotEqual.formula})
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", takes<String>), "2.21"});
  ops.add("LESS", Category::Math, {"a", "b"}, "LessOptions", "Tells where a is less than b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool))
      .form(ElementwiseForm{compare<isLess>, isLess.formula})
      .versions({"1.14", since("1.14", takes<Int8>), since("2.13", takes<Int16>)});
  ops.add("LESS_EQUAL", Category::Math, {"a", "b"}, "LessEqualOptions", "Tells where a is at most b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool))
      .form(ElementwiseForm{compare<isLessOrEqual>, isLessOrEqual.formula})
      .versions({"1.14", since("1.14", takes<Int8>)});
  ops.add("GREATER", Category::Math, {"a", "b"}, "GreaterOptions", "Tells where a is greater than b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool))
      .form(ElementwiseForm{compare<isGreater>, isGreater.formula})
      .versions({"1.14", since("1.14", takes<Int8>)});
  ops.add("GREATER_EQUAL", Category::Math, {"a", "b"}, "GreaterEqualOptions", "Tells where a is at least b.")
      .computes(comparisonRule, elementwise(floats | Float64 | quantizedTypes | indexTypes | UInt32 | Bool))
      .form(ElementwiseForm{compare<isGreaterOrEqual>, isGreaterOrEqual.formula})
      .versions({"1.14", since("1.14", takes<Int8>), since("2.13", takes<Int16>)});
  ops.add("MAXIMUM", Category::Math, {"a", "b"}, "MaximumMinimumOptions",
          "Takes the greater of each pair of stored values.")
      .computes(broadcastRule, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareExtreme<true>, "max({}, {})"})
      .has(Trait::KeepsScale)
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", broadcastsPastRank4), since("2.3", takes<Int16>)});
  ops.add("MINIMUM", Category::Math, {"a", "b"}, "MaximumMinimumOptions",
          "Takes the lesser of each pair of stored values.")
      .computes(broadcastRule, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareExtreme<false>, "min({}, {})"})
      .has(Trait::KeepsScale)
      .versions({"1.14", since("1.14", takes<Int8>), since("2.3", broadcastsPastRank4), since("2.3", takes<Int16>)});
  ops.add("LOGICAL_AND", Category::Math, {"a", "b"}, "LogicalAndOptions", "Tells where both are true.")
      .computes(comparisonRule, elementwise(Bool))
      .form(ElementwiseForm{prepareLogical<std::logical_and<>>, "{} and {}"})
      .versions({"1.11"});
  ops.add("LOGICAL_OR", Category::Math, {"a", "b"}, "LogicalOrOptions", "Tells where either is true.")
      .computes(comparisonRule, elementwise(Bool))
      .form(ElementwiseForm{prepareLogical<std::logical_or<>>, "{} or {}"})
      .versions({"1.11"});
  ops.add("LOGICAL_NOT", Category::Math, {"input"}, "LogicalNotOptions", "Swaps true and false.")
      .computes(likeInput, elementwise(Bool))
      .form(ElementwiseForm{prepareNot, "not {}"})
      .versions({"1.11"});
  ops.add("SELECT", Category::Math, {"condition", "x", "y"}, "SelectOptions",
          "Takes elements or whole rows from x where the condition holds, and from y elsewhere.")
      .computes(selectRule, elementwise(~TypeSet(String)))
      .form(ElementwiseForm{prepareSelect, "if {} then {} else {}", true})
      .dataInput(1)
      .has(Trait::KeepsScale)
      .versions({"1.14", since("1.14", takes<Int8>), since("2.12", anyOf<hasRankAbove<4>, hasRankAbove<4, 1>>),
                 since("2.12", takes<UInt32, 1>)});
  ops.add("SELECT_V2", Category::Math, {"condition", "x", "y"}, "SelectV2Options",
          "Takes elements from x where the condition holds and from y elsewhere, with broadcasting.")
      .computes(selectV2Rule, elementwise(~TypeSet(String)))
      .form(ElementwiseForm{prepareSelect, "if {} then {} else {}"})
      .dataInput(1)
      .has(Trait::KeepsScale)
      .versions({"2.2", since("2.12", takes<UInt32, 1>)});
});

}  // namespace

}  // namespace flatlens

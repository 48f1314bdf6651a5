#include "core/kernels/math/quantized_elementwise.h"
#include "core/kernels/reference/elementwise.h"

namespace flatlens {
namespace {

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
    return CommonScale{affine.zeroPoint, 8, Multiplier::of(affine.scale)};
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
ElementwiseKernel comparisonKernel(std::string_view type, std::string_view elementTypes) {
  return {type, elementTypes, verdicts.formula, [](const KernelSetup& op) { return compareWith(op, verdicts); }};
}

/// A NaN in either gives b, as in LiteRT.
ElementMap prepareExtreme(const KernelSetup& op) {
  return mapBinaryOf<float, int8_t, uint8_t, int16_t, int32_t, int64_t, double>(
      op, [greatest = op.op().type() == "MAXIMUM"](auto a, auto b) { return (greatest ? a > b : a < b) ? a : b; });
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

}  // namespace

std::vector<ElementwiseKernel> comparisonMaps() {
  constexpr std::string_view equatable =
      "float32, float16, bfloat16, float64, int8, uint8, int16, int32, uint32, int64, bool, string";
  constexpr std::string_view ordered = equatable.substr(0, equatable.find(", string"));
  constexpr std::string_view numbers = "float32, float16, bfloat16, float64, int8, uint8, int16, int32, int64";
  return {
      comparisonKernel<isEqual>("EQUAL", equatable),
      comparisonKernel<isNotEqual>("NOT_EQUAL", equatable),
      comparisonKernel<isLess>("LESS", ordered),
      comparisonKernel<isLessOrEqual>("LESS_EQUAL", ordered),
      comparisonKernel<isGreater>("GREATER", ordered),
      comparisonKernel<isGreaterOrEqual>("GREATER_EQUAL", ordered),
      {"MAXIMUM", numbers, "max({}, {})", prepareExtreme},
      {"MINIMUM", numbers, "min({}, {})", prepareExtreme},
      {"LOGICAL_AND", "bool", "{} and {}",
       [](const KernelSetup& op) { return mapBinaryOf<bool>(op, std::logical_and()); }},
      {"LOGICAL_OR", "bool", "{} or {}",
       [](const KernelSetup& op) { return mapBinaryOf<bool>(op, std::logical_or()); }},
      {"LOGICAL_NOT", "bool", "not {}", [](const KernelSetup& op) { return mapUnaryOf<bool>(op, std::logical_not()); }},
      {"SELECT", "any but string", "if {} then {} else {}", prepareSelect},
      {"SELECT_V2", "any but string", "if {} then {} else {}", prepareSelect},
  };
}

}  // namespace flatlens

#include <bit>

#include "core/kernels/math/fixed_point.h"
#include "core/kernels/math/quantized_elementwise.h"
#include "core/kernels/reference/elementwise.h"

namespace flatlens {
namespace {

template <typename T>
Clamp<T> plainClamp(Activation activation) {
  constexpr T lowest = std::numeric_limits<T>::lowest();
  constexpr T highest = std::numeric_limits<T>::max();
  switch (activation) {
    case Activation::Relu: return {0, highest};
    case Activation::ReluN1To1: return {std::is_signed_v<T> ? static_cast<T>(-1) : T{}, 1};
    case Activation::Relu6: return {0, 6};
    default: return {lowest, highest};
  }
}

/// An operation on numbers that are not quantized, then the fused activation.
template <typename... Types, typename Operation>
ElementMap mapFused(const KernelSetup& op, const char* name, const char* formula, Operation operation) {
  require(op.outputType() == op.type(0), "its inputs must be quantized to give {}", op.outputType());
  return inArithmeticType(op, dispatch<Types...>(arithmeticType(op.type(0)), [&]<typename T>() {
                            const Clamp<T> clamp = plainClamp<T>(fusedActivation(op.options()));
                            return mapBinary<T>([=](T a, T b, Trace trace) {
                              const T result = trace(name, static_cast<T>(operation(a, b)), formula, a, b);
                              return trace("clamp", clamp(result), "{} limited to [{}, {}]", result, clamp.min,
                                           clamp.max);
                            });
                          }));
}

template <typename Function>
ElementMap mapQuantizedPair(const KernelSetup& op, Function function) {
  return dispatch<int8_t, uint8_t, int16_t>(op.type(0), [&]<typename T>() {
    return mapBinary<T>([function](T a, T b, Trace trace) { return function(a, b, trace); });
  });
}

ElementMap prepareAdd(const KernelSetup& op) {
  if (isQuantizedInput(op)) return mapQuantizedPair(op, QuantizedAdd::of(op));
  if (op.op().type() == "SUB")
    return mapFused<float, int32_t, int64_t, int16_t, int8_t, uint8_t, double>(op, "difference", "{} - {}",
                                                                               std::minus());
  return mapFused<float, int32_t, int64_t, int16_t, int8_t, uint8_t, double>(op, "sum", "{} + {}", std::plus());
}

ElementMap prepareMul(const KernelSetup& op) {
  if (op.type(0) == ElementType::Complex64) {
    require(fusedActivation(op.options()) == Activation::None, "complex numbers cannot have an activation");
    return mapBinary<std::complex<float>>(std::multiplies());
  }
  if (!isQuantizedInput(op))
    return mapFused<float, int32_t, int64_t, int16_t, int8_t, uint8_t, uint32_t, double>(op, "product", "{} * {}",
                                                                                         std::multiplies());
  const QuantizedMul multiply = QuantizedMul::of(op);
  if (op.outputType() == op.type(0)) return mapQuantizedPair(op, multiply);
  return mapBinary<int16_t, uint8_t>([multiply](int16_t a, int16_t b, Trace trace) { return multiply(a, b, trace); });
}

/// Rounds integers toward zero. The one quotient that overflows wraps, where the processor would trap.
template <typename T>
T checkedQuotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    require(b != 0, "it divides an integer by zero");
    if (b == -1) return static_cast<T>(-a);
  }
  return static_cast<T>(a / b);
}

struct QuantizedDiv {
  Affine a;
  Affine b;
  Multiplier multiplier;
  StoreStage store;

  int32_t operator()(int32_t storedA, int32_t storedB, Trace trace) const {
    const int32_t dividend = a.centered(storedA, trace, "offset of a");
    const int32_t divisor = b.centered(storedB, trace, "offset of b");
    require(divisor != 0, "it divides a quantized value by zero");
    const int32_t x = divisor < 0 ? -dividend : dividend;
    const Multiplier inverse = fixedReciprocal(std::abs(divisor));
    const int headroom = std::countl_zero(static_cast<uint32_t>(x < 0 ? ~x : x)) - 1;
    const int fractionBits = headroom - inverse.shift;
    const int32_t quotient = trace("quotient", doublingHighMultiply(x << headroom, inverse.mantissa),
                                   "{} / {} * 2^{}, by a reciprocal in fixed point", dividend, divisor, fractionBits);
    // The quotient fills its 32 bits, so a shift to the left is far outside any output's range.
    const int shift = std::clamp(multiplier.shift - fractionBits, -62, 0);
    return store(rescale(quotient, {multiplier.mantissa, shift}, trace), trace);
  }
};

ElementMap prepareDiv(const KernelSetup& op) {
  if (!isInteger(op.type(0)) || elementSize(op.type(0)) > 2)
    return mapFused<float, int32_t, int64_t, double>(op, "quotient", "{} / {}",
                                                     [](auto a, auto b) { return checkedQuotient(a, b); });
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  return mapQuantizedPair(op, QuantizedDiv{a, b, Multiplier::of(a.scale / (b.scale * Affine::ofOutput(op).scale)),
                                           StoreStage::of(op, fusedActivation(op.options()))});
}

ElementMap prepareAddN(const KernelSetup& op) {
  return dispatch<float, int32_t, int64_t>(op.type(0), []<typename T>() -> ElementMap {
    return [](const ElementRun& run) {
      for (int64_t i = 0; i < run.count; ++i) {
        T sum = 0;
        for (size_t k = 0; k < run.inputs.size(); ++k)
          sum = run.trace("sum", sum + run.input<T>(k, i), "{} + {}", sum, run.input<T>(k, i));
        static_cast<T*>(run.output)[i] = sum;
      }
    };
  });
}

ElementMap prepareFloorDiv(const KernelSetup& op) {
  return mapBinaryOf<float, int32_t, int64_t, int16_t, int8_t>(op, []<typename T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      const T quotient = checkedQuotient(a, b);
      return quotient - (static_cast<T>(quotient * b) != a && (a < 0) != (b < 0) ? 1 : 0);
    } else {
      require(b != 0, "it divides by zero");
      return std::floor(double{a} / b);
    }
  });
}

ElementMap prepareFloorMod(const KernelSetup& op) {
  return mapBinaryOf<float, int32_t, int64_t, int16_t, int8_t>(op, []<typename T>(T a, T b) {
    T rest = 0;
    if constexpr (std::is_integral_v<T>)
      rest = static_cast<T>(a - checkedQuotient(a, b) * b);
    else
      rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  });
}

/// From the exponent's highest bit down, limiting each product as MUL does.
template <typename T>
T powerBySquaring(T base, uint32_t exponent) {
  if (exponent == 0) return 1;
  const Clamp<T> limit = plainClamp<T>(Activation::None);
  T power = base;
  for (uint32_t bit = std::bit_floor(exponent) / 2; bit != 0; bit /= 2) {
    power = limit(power * power);
    if ((exponent & bit) != 0) power = limit(base * power);
  }
  return power;
}

ElementMap preparePow(const KernelSetup& op) {
  // LiteRT multiplies out an exponent that is one whole number for all elements.
  const bool oneExponent = elementCount(op.shape(1)) == 1 && op.shape(0) != op.shape(1);
  return mapBinaryOf<float, int32_t>(op, [oneExponent]<typename T>(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
      require(exponent >= 0, "it raises an integer to the negative power {}", exponent);
      return powerBySquaring(base, exponent);
    } else {
      const float whole = oneExponent ? std::round(exponent) : 0;
      const bool multiplies = whole >= 1 && whole < 0x1p31F && std::abs(exponent - whole) < 1e-5F;
      return multiplies ? powerBySquaring(base, static_cast<uint32_t>(whole)) : std::pow(base, exponent);
    }
  });
}

ElementMap prepareSquaredDifference(const KernelSetup& op) {
  if (op.type(0) != ElementType::Int8)
    return mapBinaryOf<float, int32_t>(op, [](auto a, auto b) { return (a - b) * (a - b); });
  constexpr int headroom = 7;
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  const double common = 2 * double{std::max(a.scale, b.scale)};
  const CommonScale scaleA{a.zeroPoint, headroom, Multiplier::of(a.scale / common)};
  const CommonScale scaleB{b.zeroPoint, headroom, Multiplier::of(b.scale / common)};
  const auto multiplier =
      Multiplier::of(common * common / std::ldexp(double{Affine::ofOutput(op).scale}, 2 * headroom));
  return mapBinary<int8_t>([=, store = StoreStage::of(op)](int8_t storedA, int8_t storedB, Trace trace) {
    const int32_t x = scaleA(storedA, trace, "offset of a");
    const int32_t y = scaleB(storedB, trace, "offset of b");
    return store(rescale(trace("square", (x - y) * (x - y), "({} - {})^2", x, y), multiplier, trace), trace);
  });
}

ElementMap prepareAtan2(const KernelSetup& op) {
  return mapBinaryOf<float, double>(op, [](auto y, auto x) { return std::atan2(y, x); });
}

ElementMap prepareXor(const KernelSetup& op) {
  return mapBinaryOf<int32_t, uint32_t, int16_t, uint16_t, int8_t, uint8_t>(op, std::bit_xor());
}

ElementMap prepareRightShift(const KernelSetup& op) {
  return mapBinaryOf<int32_t, uint32_t, int16_t, uint16_t, int8_t, uint8_t>(
      op, []<typename T>(T x, T bits) { return x >> std::clamp<T>(bits, 0, 8 * sizeof(T) - 1); });
}

}  // namespace

std::vector<ElementwiseKernel> arithmeticMaps() {
  constexpr std::string_view added = "float32, float16, bfloat16, float64, int8, uint8, int16, int32, int64";
  constexpr std::string_view floored = "float32, float16, bfloat16, int8, int16, int32, int64";
  constexpr std::string_view bits = "int8, uint8, int16, uint16, int32, uint32";
  return {
      {"ADD", added, "{} + {}", prepareAdd},
      {"SUB", added, "{} - {}", prepareAdd},
      {"MUL", "float32, float16, bfloat16, float64, complex64, int8, uint8, int16, int32, uint32, int64", "({}) * ({})",
       prepareMul},
      {"DIV", added, "{} / {}", prepareDiv},
      {"ADD_N", "float32, int32, int64", "", prepareAddN},
      {"FLOOR_DIV", floored, "floor({} / {})", prepareFloorDiv},
      {"FLOOR_MOD", floored, "{} mod {}", prepareFloorMod},
      {"POW", "float32, float16, bfloat16, int32", "pow({}, {})", preparePow},
      {"SQUARED_DIFFERENCE", "float32, float16, bfloat16, int8, int32", "({} - {})^2", prepareSquaredDifference},
      {"ATAN2", "float32, float16, bfloat16, float64", "atan2({}, {})", prepareAtan2},
      {"BITWISE_XOR", bits, "{} xor {}", prepareXor},
      {"RIGHT_SHIFT", bits, "{} >> {}", prepareRightShift},
  };
}

}  // namespace flatlens

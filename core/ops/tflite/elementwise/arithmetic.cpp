#include <bit>

#include "core/kernels/fixed_point.h"
#include "core/kernels/fused_activation.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"

namespace flatlens {
namespace {

/// An old form of quantized LSTM cells narrows the product of two 16-bit gates.
OutputTypes mulRule(const OpContext& c) {
  OutputTypes outputs = broadcastRule(c);
  const ElementType declared = c.declaredOutput(0).type;
  if (c.type(0) == ElementType::Int16 && (declared == ElementType::Int8 || declared == ElementType::UInt8))
    outputs[0].element = declared;
  return outputs;
}

OutputTypes addNRule(const OpContext& c) {
  for (int i = 1; i < c.inputCount(); ++i)
    if (c.arrayType(i) != c.arrayType(0))
      fail("its inputs must be alike, but input 0 is {} and input {} is {}", c.arrayType(0).text(), i,
           c.arrayType(i).text());
  return {c.arrayType(0)};
}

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
                            const Activation activation = limitingActivation(op.options());
                            Clamp<T> clamp = plainClamp<T>(activation);
                            if constexpr (std::is_same_v<T, float>) clamp = op.realLimits(activation);
                            return mapBinary<T>([=](T a, T b, Trace trace) {
                              const T result = trace(name, static_cast<T>(operation(a, b)), formula, a, b);
                              return trace("clamp", clamp(result), "{} limited to [{}, {}]", result, clamp.min,
                                           clamp.max);
                            });
                          }));
}

template <bool subtracts>
ElementMap prepareAdd(const KernelSetup& op) {
  if (isQuantizedInput(op)) return mapQuantizedPair(op, QuantizedAdd::of(op, subtracts));
  if constexpr (subtracts)
    return mapFused<float, int32_t, int64_t, int16_t, int8_t, uint8_t, double>(op, "difference", "{} - {}",
                                                                               std::minus());
  else
    return mapFused<float, int32_t, int64_t, int16_t, int8_t, uint8_t, double>(op, "sum", "{} + {}", std::plus());
}

ElementMap prepareMul(const KernelSetup& op) {
  if (op.type(0) == ElementType::Complex64) {
    require(limitingActivation(op.options()) == Activation::None, "complex numbers cannot have an activation");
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
    return store(rescale(quotient, {multiplier.mantissa, shift, multiplier.rounding}, trace), trace);
  }
};

ElementMap prepareDiv(const KernelSetup& op) {
  if (!isInteger(op.type(0)) || elementSize(op.type(0)) > 2)
    return mapFused<float, int32_t, int64_t, double>(op, "quotient", "{} / {}",
                                                     [](auto a, auto b) { return checkedQuotient(a, b); });
  const Affine a = Affine::ofInput(op, 0);
  const Affine b = Affine::ofInput(op, 1);
  return mapQuantizedPair(op, QuantizedDiv{a, b, op.multiplier(a.scale / (b.scale * Affine::ofOutput(op).scale)),
                                           StoreStage::of(op, limitingActivation(op.options()))});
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
  return quantizedSquaredDifference(op, 7);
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

bool amplifies(const DeclaredOp& op) {
  const float output = op.output().quantization.scale();
  return output > 0 && op.input(0).quantization.scale() * op.input(1).quantization.scale() >= output;
}

const Family arithmetic([](Catalog& ops) {
  using enum ElementType;
  ops.add("ADD", Category::Math, {"a", "b"}, "AddOptions", "Adds two tensors, with broadcasting.")
      .computes(broadcastRule, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareAdd<false>, "{} + {}"})
      .fast(fast::binary<simd::Binary::Add>)
      .has(Trait::Sums)
      .versions({"1.5", since("1.14", takes<Int8>), since("2.4", allOf<takes<Int16>, isNot<isSet<"pot_scale_int16">>>),
                 since("2.6", takes<Int64>), since("2.13", takesPlainInt16), "2.23"});
  ops.add("SUB", Category::Math, {"a", "b"}, "SubOptions", "Subtracts b from a, with broadcasting.")
      .computes(broadcastRule, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareAdd<true>, "{} - {}"})
      .fast(fast::binary<simd::Binary::Sub>)
      .has(Trait::FlipsSigns)
      .has(Trait::Sums)
      .versions({"1.6", since("1.14", takes<Int8>), since("2.3", broadcastsPastRank4), since("2.4", takes<Int64>),
                 since("2.4", allOf<takes<Int16>, isNot<isSet<"pot_scale_int16">>>)});
  ops.add("MUL", Category::Math, {"a", "b"}, "MulOptions",
          "Multiplies two tensors element by element, with broadcasting.")
      .computes(mulRule, elementwise(floats | Float64 | Complex64 | quantizedTypes | indexTypes | UInt32))
      .form(ElementwiseForm{prepareMul, "({}) * ({})"})
      .fast(fast::binary<simd::Binary::Mul>)
      .has(Trait::FlipsSigns)
      .has(Trait::Multiplies)
      .versions({"1.5", since("1.14", takes<Int8>), since("1.15", amplifies), since("2.3", takes<Int16>),
                 since("2.6", takes<Int64>), since("2.11", takes<Complex64>),
                 since("2.13", anyOf<takes<UInt32>, takesPlainInt16>), "2.23"});
  ops.add("DIV", Category::Math, {"a", "b"}, "DivOptions", "Divides a by b; integers round toward zero.")
      .computes(broadcastRule, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareDiv, "{} / {}"})
      .fast(fast::binary<simd::Binary::Div>)
      .has(Trait::FlipsSigns)
      .versions({"1.6", since("2.3", broadcastsPastRank4)});
  ops.add("ADD_N", Category::Math, {many("input")}, "AddNOptions", "Adds any number of tensors of one shape.")
      .computes(addNRule, elementwise(Float32 | indexTypes))
      .form(ElementwiseForm{prepareAddN})
      .versions({"1.14"});
  ops.add("FLOOR_DIV", Category::Math, {"a", "b"}, "FloorDivOptions", "Divides a by b and rounds down.")
      .computes(broadcastRule, elementwise(floats | Int8 | Int16 | indexTypes))
      .form(ElementwiseForm{prepareFloorDiv, "floor({} / {})"})
      .versions({"1.14", since("1.14", takes<Float32>), since("2.13", takes<Int8 | Int16>)});
  ops.add("FLOOR_MOD", Category::Math, {"a", "b"}, "FloorModOptions",
          "Gives the remainder of a divided by b, with the sign of b.")
      .computes(broadcastRule, elementwise(floats | Int8 | Int16 | indexTypes))
      .form(ElementwiseForm{prepareFloorMod, "{} mod {}"})
      .versions({"1.13", since("2.13", takes<Int8 | Int16>)});
  ops.add("POW", Category::Math, {"base", "exponent"}, "PowOptions", "Raises each base to its exponent.")
      .computes(broadcastRule, elementwise(floats | Int32))
      .form(ElementwiseForm{preparePow, "pow({}, {})"})
      .versions({"1.10"});
  ops.add("SQUARED_DIFFERENCE", Category::Math, {"a", "b"}, "SquaredDifferenceOptions",
          "Squares the difference of two tensors.")
      .computes(broadcastRule, elementwise(floats | Int8 | Int32))
      .form(ElementwiseForm{prepareSquaredDifference, "({} - {})^2"})
      .fast(fast::binary<simd::Binary::SquaredDifference>)
      .has(Trait::FlipsSigns)
      .versions({"1.13.1", since("2.5", takes<Int8>)});
  ops.add("ATAN2", Category::Math, {"y", "x"}, "ATan2Options", "Gives the angle of each point (x, y) in radians.")
      .computes(broadcastRule, elementwise(floats | Float64))
      .form(ElementwiseForm{prepareAtan2, "atan2({}, {})"})
      .versions({"2.10"});
  ops.add("BITWISE_XOR", Category::Math, {"a", "b"}, "BitwiseXorOptions", "Sets the bits in which two integers differ.")
      .computes(broadcastRule, elementwise(quantizedTypes | UInt16 | Int32 | UInt32))
      .form(ElementwiseForm{prepareXor, "{} xor {}"})
      .versions({"2.13"});
  ops.add("RIGHT_SHIFT", Category::Math, {"input", "bits"}, "RightShiftOptions",
          "Shifts integers right, keeping their sign.")
      .computes(broadcastRule, elementwise(quantizedTypes | UInt16 | Int32 | UInt32))
      .form(ElementwiseForm{prepareRightShift, "{} >> {}"})
      .versions({"2.13"});
});

}  // namespace

}  // namespace flatlens

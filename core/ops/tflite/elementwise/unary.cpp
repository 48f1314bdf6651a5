#include "core/kernels/fixed_point.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/tflite/elementwise/elementwise.h"

namespace flatlens {
namespace {

OutputTypes complexPartRule(const OpContext& c) {
  const bool wide = c.type(0) == ElementType::Complex128;
  require(wide || c.type(0) == ElementType::Complex64, "its input must be complex but is {}", c.type(0));
  return {{wide ? ElementType::Float64 : ElementType::Float32, c.shape(0)}};
}

template <float (*function)(float)>
ElementMap prepareFloatFunction(const KernelSetup& op) {
  return mapUnaryOf<float>(op, function);
}

float squareOf(float x) { return x * x; }

ElementMap prepareAbs(const KernelSetup& op) {
  if (!isQuantizedInput(op))
    return mapUnaryOf<float, int32_t, int64_t, int16_t, int8_t, double>(op, []<typename T>(T x) {
      if constexpr (std::is_integral_v<T>)
        return x < 0 ? -x : x;  // wraps at the lowest value, where std::abs is undefined
      else
        return std::abs(x);
    });
  const Affine input = Affine::ofInput(op);
  const auto multiplier = op.multiplier(input.scale / Affine::ofOutput(op).scale);
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    return store(rescale(trace("absolute value", std::abs(x), "of {}", x), multiplier, trace), trace);
  });
}

ElementMap prepareNeg(const KernelSetup& op) {
  return mapUnaryOf<float, int32_t, int64_t, int16_t, int8_t, double>(op, std::negate());
}

ElementMap prepareSign(const KernelSetup& op) {
  return mapUnaryOf<float, int32_t, int64_t, double>(op, [](auto x) { return x > 0 ? 1 : x < 0 ? -1 : 0; });
}

float roundToEven(float x) {
  // LiteRT rounds up from the floor, which gives +0 for -0.5 <= x < 0.
  return x == 0 ? x : std::nearbyint(x) + 0.0F;
}

ElementMap prepareExp(const KernelSetup& op) { return mapRealFunction(op, expf, "exp"); }

ElementMap prepareLog(const KernelSetup& op) {
  if (!isQuantizedInput(op)) return mapRealFunction(op, logf, "log");
  const Affine output = Affine::ofOutput(op);
  const float lowest = (storedRange(op.outputType()).min - output.zeroPoint) * output.scale;
  return mapRealFunction(
      op, [lowest](float x) { return x <= 0 ? lowest : std::log(x); }, "log");
}

ElementMap refusingNegatives(const KernelSetup& op, ElementMap map) {
  return dispatch<int8_t, int16_t>(op.type(0), [&]<typename T>() -> ElementMap {
    return [map = std::move(map), zeroPoint = Affine::ofInput(op).zeroPoint](const ElementRun& run) {
      for (int64_t i = 0; i < run.count; ++i)
        require(run.input<T>(0, i) >= zeroPoint, "element {} of its quantized input is negative", run.first + i);
      map(run);
    };
  });
}

/// Unlike the others, this quantized function cuts its result toward zero.
ElementMap prepareSqrt(const KernelSetup& op) {
  if (!isInteger(op.type(0))) return prepareFloatFunction<sqrtf>(op);
  const Affine input = Affine::ofInput(op);
  return refusingNegatives(
      op,
      mapStored(op, [=, scale = Affine::ofOutput(op).scale, store = StoreStage::of(op)](int32_t stored, Trace trace) {
        const int32_t x = input.centered(stored, trace);
        const float root = trace("root", std::sqrt(input.scale * x), "of {} * {}", x, input.scale);
        return store(trace("scale", saturateToInt32(root / scale), "{} / {}, toward zero", root, scale), trace);
      }));
}

ElementMap prepareRsqrt(const KernelSetup& op) {
  if (!isInteger(op.type(0))) return mapUnaryOf<float>(op, [](float x) { return 1 / std::sqrt(x); });
  const float highest = INT16_MAX * Affine::ofOutput(op).scale;
  const auto limited = [highest](float x) { return x <= 0 ? highest : 1 / std::sqrt(x); };
  return op.type(0) == ElementType::Int8 ? fixedPointRsqrt(op)
                                         : refusingNegatives(op, mapRealFunction(op, limited, "inverse root"));
}

template <typename Part>
ElementMap prepareComplexPart(const KernelSetup& op) {
  return dispatch<float, double>(op.outputType(), []<typename T>() { return mapUnary<std::complex<T>, T>(Part()); });
}

constexpr auto realPart = [](auto z) { return z.real(); };
constexpr auto imaginaryPart = [](auto z) { return z.imag(); };
constexpr auto complexMagnitude = [](auto z) { return std::abs(z); };

const Family unaryFunctions([](Catalog& ops) {
  using enum ElementType;
  ops.add("ABS", Category::Math, {"input"}, "AbsOptions", "Gives absolute values.")
      .computes(likeInput, elementwise(floats | Float64 | quantizedTypes | indexTypes))
      .form(ElementwiseForm{prepareAbs, "abs({})"})
      .has(Trait::FlipsSigns)
      .versions({"1.13", since("2.4", takes<Int8 | UInt8>), since("2.5", takes<Int16>), since("2.6", takesPlainInt16),
                 since("2.12", takes<Int32>)});
  ops.add("NEG", Category::Math, {"input"}, "NegOptions", "Changes the sign of each element.")
      .computes(likeInput, elementwise(floats | Float64 | Int8 | Int16 | indexTypes))
      .form(ElementwiseForm{prepareNeg, "-({})"})
      .has(Trait::FlipsSigns)
      .versions({"1.9"});
  ops.add("SQUARE", Category::Math, {"input"}, "SquareOptions", "Multiplies each element by itself.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<squareOf>, "({})^2"})
      .has(Trait::FlipsSigns)
      .versions({"1.12"});
  ops.add("SIGN", Category::Math, {"input"}, "SignOptions", "Gives -1, 0 or 1 by the sign of each element.")
      .computes(likeInput, elementwise(floats | Float64 | indexTypes))
      .form(ElementwiseForm{prepareSign, "sign({})"})
      .versions({"2.11", since("2.12", takes<Int32>)});
  ops.add("CEIL", Category::Math, {"input"}, "", "Rounds up to a whole number.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<ceilf>, "ceil({})"})
      .versions({"1.14"});
  ops.add("FLOOR", Category::Math, {"input"}, "", "Rounds down to a whole number.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<floorf>, "floor({})"})
      .versions({"1.9"});
  ops.add("ROUND", Category::Math, {"input"}, "", "Rounds to the nearest whole number, with ties to even.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<roundToEven>, "{} rounded with ties to even"})
      .versions({"1.14"});
  ops.add("SIN", Category::Math, {"input"}, "", "Gives the sine of angles in radians.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<sinf>, "sin({})"})
      .versions({"1.9", "2.23"});
  ops.add("COS", Category::Math, {"input"}, "CosOptions", "Gives the cosine of angles in radians.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFloatFunction<cosf>, "cos({})"})
      .versions({"1.14", "2.23"});
  ops.add("EXP", Category::Math, {"input"}, "ExpOptions", "Raises e to the power of each element.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareExp, "exp({})"})
      .versions({"1.7", since("2.12", takes<Int8 | Int16>)});
  ops.add("LOG", Category::Math, {"input"}, "", "Gives natural logarithms.")
      .computes(likeInput, elementwise(floats | quantizedTypes))
      .form(ElementwiseForm{prepareLog, "log({})"})
      .versions({"1.14", since("2.15", takes<Int8 | Int16>)});
  ops.add("SQRT", Category::Math, {"input"}, "", "Gives square roots.")
      .computes(likeInput, elementwise(floats | Int8 | Int16))
      .form(ElementwiseForm{prepareSqrt, "sqrt({})"})
      .fast([](const KernelSetup& op, const simd::Routines& routines) {
        return fast::overFloats(op, routines.squareRoot);
      })
      .versions({"1.10", "2.21"});
  ops.add("RSQRT", Category::Math, {"input"}, "", "Gives one over the square root of each element.")
      .computes(likeInput, elementwise(floats | Int8 | Int16))
      .form(ElementwiseForm{prepareRsqrt, "1 / sqrt({})"})
      .versions({"1.10", since("2.5", takes<Int8>), since("2.15", takes<Int16>)});
  ops.add("REAL", Category::Math, {"input"}, "", "Gives the real part of complex numbers.")
      .computes(complexPartRule, elementwise(complexTypes))
      .form(ElementwiseForm{prepareComplexPart<decltype(realPart)>, "the real part of {}"})
      .versions({"2.5"});
  ops.add("IMAG", Category::Math, {"input"}, "", "Gives the imaginary part of complex numbers.")
      .computes(complexPartRule, elementwise(complexTypes))
      .form(ElementwiseForm{prepareComplexPart<decltype(imaginaryPart)>, "the imaginary part of {}"})
      .versions({"2.5"});
  ops.add("COMPLEX_ABS", Category::Math, {"input"}, "", "Gives the magnitude of complex numbers.")
      .computes(complexPartRule, elementwise(complexTypes))
      .form(ElementwiseForm{prepareComplexPart<decltype(complexMagnitude)>, "abs({})"})
      .versions({"2.5"});
});

}  // namespace

ElementMap fixedPointRsqrt(const KernelSetup& op) {
  constexpr int fractionBits = 20;
  const Affine input = Affine::ofInput(op);
  const float outputScale = Affine::ofOutput(op).scale;
  Multiplier multiplier =
      op.multiplier(1.0 / (op.variant().scaleMath == ScaleMath::Float64 ? std::sqrt(double{input.scale}) * outputScale
                                                                        : std::sqrt(input.scale) * outputScale));
  multiplier.shift -= fractionBits;
  return refusingNegatives(op, mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
                             const int32_t x = input.centered(stored, trace);
                             if (x <= 0)
                               return trace("clamp", store.clamp.max, "the highest value stands for infinity");
                             const Multiplier root = fixedInverseSqrt(x);
                             const int32_t fixed =
                                 trace("inverse root", multiplyQuantized(1, {root.mantissa, root.shift + fractionBits}),
                                       "2^{} / sqrt({}) in fixed point", fractionBits, x);
                             return store(rescale(fixed, multiplier, trace), trace);
                           }));
}

}  // namespace flatlens

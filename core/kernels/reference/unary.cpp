#include "core/kernels/math/affine.h"
#include "core/kernels/math/fixed_point.h"
#include "core/kernels/reference/elementwise.h"

namespace flatlens {
namespace {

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
  const auto multiplier = Multiplier::of(input.scale / Affine::ofOutput(op).scale);
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    return store(rescale(trace("absolute value", std::abs(x), "of {}", x), multiplier, trace), trace);
  });
}

ElementMap prepareNeg(const KernelSetup& op) { return mapUnaryOf<float, int32_t, int64_t, double>(op, std::negate()); }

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

ElementMap rsqrtOfInt8(const KernelSetup& op) {
  constexpr int fractionBits = 20;
  const Affine input = Affine::ofInput(op);
  Multiplier multiplier = Multiplier::of(1.0 / (std::sqrt(input.scale) * Affine::ofOutput(op).scale));
  multiplier.shift -= fractionBits;
  return mapStored(op, [=, store = StoreStage::of(op)](int32_t stored, Trace trace) {
    const int32_t x = input.centered(stored, trace);
    if (x <= 0) return trace("clamp", store.clamp.max, "the highest value stands for infinity");
    const Multiplier root = fixedInverseSqrt(x);
    const int32_t fixed = trace("inverse root", multiplyQuantized(1, {root.mantissa, root.shift + fractionBits}),
                                "2^{} / sqrt({}) in fixed point", fractionBits, x);
    return store(rescale(fixed, multiplier, trace), trace);
  });
}

ElementMap prepareRsqrt(const KernelSetup& op) {
  if (!isInteger(op.type(0))) return mapUnaryOf<float>(op, [](float x) { return 1 / std::sqrt(x); });
  const float highest = INT16_MAX * Affine::ofOutput(op).scale;
  const auto limited = [highest](float x) { return x <= 0 ? highest : 1 / std::sqrt(x); };
  return dispatch<int8_t, int16_t>(op.type(0), [&]<typename T>() -> ElementMap {
    return [map = sizeof(T) == 1 ? rsqrtOfInt8(op) : mapRealFunction(op, limited, "inverse root"),
            zeroPoint = Affine::ofInput(op).zeroPoint](const ElementRun& run) {
      for (int64_t i = 0; i < run.count; ++i)
        require(run.input<T>(0, i) >= zeroPoint, "element {} of its quantized input is negative", run.first + i);
      map(run);
    };
  });
}

template <typename Part>
ElementMap prepareComplexPart(const KernelSetup& op) {
  return dispatch<float, double>(op.outputType(), []<typename T>() { return mapUnary<std::complex<T>, T>(Part()); });
}

constexpr auto realPart = [](auto z) { return z.real(); };
constexpr auto imaginaryPart = [](auto z) { return z.imag(); };
constexpr auto complexMagnitude = [](auto z) { return std::abs(z); };

}  // namespace

std::vector<ElementwiseKernel> unaryMaps() {
  constexpr std::string_view floats = "float32, float16, bfloat16";
  constexpr std::string_view signedTypes = "float32, float16, bfloat16, float64, int32, int64";
  constexpr std::string_view tabled = "float32, float16, bfloat16, int8, uint8, int16";
  constexpr std::string_view complexTypes = "complex64, complex128";
  return {
      {"ABS", "float32, float16, bfloat16, float64, int8, uint8, int16, int32, int64", "abs({})", prepareAbs},
      {"NEG", signedTypes, "-({})", prepareNeg},
      {"SIGN", signedTypes, "sign({})", prepareSign},
      {"CEIL", floats, "ceil({})", prepareFloatFunction<ceilf>},
      {"FLOOR", floats, "floor({})", prepareFloatFunction<floorf>},
      {"ROUND", floats, "{} rounded with ties to even", prepareFloatFunction<roundToEven>},
      {"SIN", floats, "sin({})", prepareFloatFunction<sinf>},
      {"COS", floats, "cos({})", prepareFloatFunction<cosf>},
      {"SQRT", floats, "sqrt({})", prepareFloatFunction<sqrtf>},
      {"SQUARE", floats, "({})^2", prepareFloatFunction<squareOf>},
      {"EXP", tabled, "exp({})", prepareExp},
      {"LOG", tabled, "log({})", prepareLog},
      {"RSQRT", "float32, float16, bfloat16, int8, int16", "1 / sqrt({})", prepareRsqrt},
      {"REAL", complexTypes, "the real part of {}", prepareComplexPart<decltype(realPart)>},
      {"IMAG", complexTypes, "the imaginary part of {}", prepareComplexPart<decltype(imaginaryPart)>},
      {"COMPLEX_ABS", complexTypes, "abs({})", prepareComplexPart<decltype(complexMagnitude)>},
  };
}

}  // namespace flatlens

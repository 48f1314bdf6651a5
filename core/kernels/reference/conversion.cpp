#include "core/kernels/math/quantized_elementwise.h"
#include "core/kernels/reference/elementwise.h"
#include "core/kernels/reference/families.h"
#include "core/model/real_values.h"

namespace flatlens {
namespace {

/// Rounds toward zero. Past the type's range, LiteRT saturates from float32 to int32, int16 and uint8; its other
/// casts are C++'s, which wrap on the processors that it runs on.
template <typename To, typename From>
To truncateToInteger(From x) {
  constexpr bool saturates =
      sizeof(To) == 8 || (std::is_same_v<From, float> &&
                          (std::is_same_v<To, int32_t> || std::is_same_v<To, int16_t> || std::is_same_v<To, uint8_t>));
  using Limited = std::conditional_t<saturates, To, int64_t>;
  using Limits = std::numeric_limits<Limited>;
  if (std::isnan(x)) return std::is_same_v<Limited, int32_t> ? static_cast<To>(Limits::max()) : 0;
  if (x >= static_cast<From>(Limits::max())) return static_cast<To>(Limits::max());
  return static_cast<To>(x <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<Limited>(x));
}

template <typename T>
constexpr bool isComplexNumber = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <typename To, typename From>
To castValue(From x) {
  if constexpr (isComplexNumber<From> && isComplexNumber<To>)
    return To(x);
  else if constexpr (isComplexNumber<From>)
    return castValue<To>(x.real());
  else if constexpr (!std::is_arithmetic_v<From>)
    return castValue<To>(static_cast<float>(x));
  else if constexpr (isComplexNumber<To>)
    return To(static_cast<typename To::value_type>(x));
  else if constexpr (!std::is_arithmetic_v<To>)
    return To(static_cast<float>(x));
  else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>)
    return truncateToInteger<To>(x);
  else
    return static_cast<To>(x);
}

template <typename To, typename From>
void castElements(const ElementRun& run) {
  const auto* in = static_cast<const From*>(run.inputs[0].data);
  auto* out = static_cast<To*>(run.output);
  for (int64_t i = 0, count = run.count; i < count; ++i) out[i] = castValue<To>(in[i]);
}

template <typename... Types>
struct CastTable {
  using Cast = void (*)(const ElementRun&);
  template <typename From>
  static constexpr std::array<Cast, sizeof...(Types)> castsFrom{castElements<Types, From>...};

  static size_t position(ElementType type) {
    constexpr std::array types{elementTypeOf<Types>()...};
    const auto found = std::ranges::find(types, memoryType(type));
    require(found != types.end(), "the type {} is not supported here", type);
    return found - types.begin();
  }

  static Cast find(ElementType from, ElementType to) {
    constexpr std::array rows{&castsFrom<Types>...};
    return (*rows[position(from)])[position(to)];
  }
};

ElementMap prepareCast(const KernelSetup& op) {
  const ElementType to = op.outputType();
  require(storedBits(to) >= 8, "it cannot convert to {}", to);
  return CastTable<float, double, Half, BFloat16, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
                   uint64_t, bool, std::complex<float>, std::complex<double>>::find(op.type(0), to);
}

/// Applies `maps[channel]` to the elements of each channel of a tensor with that shape and quantization.
ElementMap mapByChannel(std::vector<ElementMap> maps, const KernelSetup& op, const Quantization& quantization) {
  if (maps.size() == 1) return maps[0];
  const Shape& shape = op.shape(0);
  const int axis = shape.size() == 1 ? 0 : quantization.axis;
  if (axis < 0 || axis >= std::ssize(shape) || shape[axis] != std::ssize(maps))
    fail("its {} scales do not fit axis {} of {}", maps.size(), axis, shapeText(shape));
  return [maps = std::move(maps), length = elementCount(std::span(shape).subspan(axis + 1)),
          inputSize = elementSize(op.type(0)), outputSize = elementSize(op.outputType())](const ElementRun& run) {
    // With one input, a run is the whole tensor or a single element.
    size_t channel = run.first / length % maps.size();
    for (int64_t done = 0; done < run.count; done += length) {
      const ElementRun::Input input{static_cast<const uint8_t*>(run.inputs[0].data) + done * inputSize, 1};
      maps[channel]({{&input, 1},
                     static_cast<uint8_t*>(run.output) + done * outputSize,
                     run.first + done,
                     std::min(length, run.count),
                     run.trace});
      if (++channel == maps.size()) channel = 0;
    }
  };
}

ElementMap prepareQuantize(const KernelSetup& op) {
  if (isInteger(op.type(0))) return mapStored(op, Requantizer::of(op));
  std::vector<ElementMap> maps;
  const Clamp<int32_t> range = storedRange(op.outputType());
  for (const Affine channel : Affine::ofChannels(op.declaredOutput(0), "output")) {
    const Quantizer quantizer{channel.scale, {channel.zeroPoint, range}};
    require(arithmeticType(op.type(0)) == ElementType::Float32, "it cannot quantize {}", op.type(0));
    maps.push_back(
        inArithmeticType(op, dispatch<int8_t, uint8_t, int16_t, uint16_t>(op.outputType(), [&]<typename T>() {
                           return mapUnary<float, T>([quantizer](float x, Trace trace) { return quantizer(x, trace); });
                         })));
  }
  return mapByChannel(std::move(maps), op, op.outputQuantization());
}

ElementMap dequantizeBlocks(const KernelSetup& op) {
  const RealValues reals(op.model(), {op.ref().subgraph, op.op().inputs[0]}, op.value(0));
  return [reals](const ElementRun& run) {
    std::array<double, 1024> buffer{};
    for (int64_t done = 0; done < run.count; done += buffer.size()) {
      const auto chunk = std::span(buffer).first(std::min<int64_t>(buffer.size(), run.count - done));
      reals.read(run.first + done, chunk);
      std::ranges::copy(chunk, static_cast<float*>(run.output) + done);
    }
  };
}

ElementMap prepareDequantize(const KernelSetup& op) {
  if (isFloat(op.type(0))) return prepareCast(op);
  const Quantization& quantization = op.quantization(0);
  if (quantization.details().is("BlockwiseQuantization")) return dequantizeBlocks(op);
  require(quantization.isAffine(), "its input is {} but has no scale", op.type(0));
  std::vector<ElementMap> maps;
  // Any scale will do here: converters give 0 to a channel whose weights are all zero.
  for (const float scale : quantization.scales) {
    const int64_t zeroPoint = quantization.zeroPoint(maps.size());
    maps.push_back(dispatch<int8_t, uint8_t, int16_t, uint16_t, int32_t>(op.type(0), [&]<typename T>() {
      return mapUnary<T, float>([=](T stored, Trace trace) {
        const int64_t steps = trace("offset", stored - zeroPoint, "{} - {}", stored, zeroPoint);
        return trace("scale", static_cast<float>(double{scale} * steps), "{} * {}", steps, scale);
      });
    }));
  }
  return mapByChannel(std::move(maps), op, quantization);
}

ElementMap prepareFakeQuant(const KernelSetup& op) {
  const float min = op.options().real("min");
  const float max = op.options().real("max");
  const int64_t bits = op.options().integer("num_bits");
  require(bits >= 2 && bits <= 16, "it takes from 2 to 16 bits, not {}", bits);
  require(min < max && std::isfinite(max - min), "[{}, {}] is not a range to quantize", min, max);
  // The range is moved so that zero falls on a step.
  const float first = op.options().flag("narrow_range") ? 1 : 0;
  const auto last = static_cast<float>((1 << bits) - 1);
  const float scale = (max - min) / (last - first);
  const float zeroPoint = std::round(std::clamp(first - min / scale, first, last));
  const float low = (first - zeroPoint) * scale;
  const float high = (last - zeroPoint) * scale;
  return mapUnaryOf<float>(op, [=, inverse = 1 / scale](float x, Trace trace) {
    const float limited = trace("clamp", std::min(high, std::max(low, x)), "{} limited to [{}, {}]", x, low, high);
    const float steps =
        trace("rounding", std::round((limited - low) * inverse), "({} - {}) / {}, rounded", limited, low, scale);
    return trace("real value", steps * scale + low, "{} * {} + {}", steps, scale, low);
  });
}

void reinterpretBytes(KernelCall& call) { call.setOutput(0, Array(call.outputArrayType(), call.value(0).bytes())); }

}  // namespace

std::vector<ElementwiseKernel> conversionMaps() {
  return {
      {"CAST", "any number, bool", "{} converted", prepareCast},
      {"QUANTIZE", "float32, float16, bfloat16, int8, uint8, int16, int32; per channel", "", prepareQuantize},
      {"DEQUANTIZE", "float16, bfloat16, int2, int4, int8, uint8, int16, int32; per channel, blockwise",
       "the real value of {}", prepareDequantize},
      {"FAKE_QUANT", "float32, float16, bfloat16", "", prepareFakeQuant},
  };
}

std::vector<Kernel> bitcastKernels() { return {{"BITCAST", "any number, bool", unprepared<reinterpretBytes>}}; }

}  // namespace flatlens

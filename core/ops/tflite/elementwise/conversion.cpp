#include "core/model/real_values.h"
#include "core/ops/affine.h"
#include "core/ops/catalog.h"
#include "core/ops/tflite/elementwise/elementwise.h"
#include "core/ops/tflite/elementwise/quantized.h"
#include "core/tensor/ggml_blocks.h"
#include "core/tensor/mx_blocks.h"

namespace flatlens {
namespace {

OutputTypes castRule(const OpContext& c) { return {{c.declaredOutput(0).type, c.shape(0)}}; }

OutputTypes quantizeRule(const OpContext& c) {
  const ElementType type = c.declaredOutput(0).type;
  if (isMx(type)) return {{c.type(0), c.shape(0)}};
  require(isInteger(type), "its output must have an integer type but is {}", type);
  return castRule(c);
}

OutputTypes dequantizeRule(const OpContext& c) {
  require(c.type(0) != ElementType::Float32 || isMx(c.declaredInput(0).type) || isGgml(c.declaredInput(0).type),
          "its input is FLOAT32 already");
  return {{ElementType::Float32, c.shape(0)}};
}

OutputTypes bitcastRule(const OpContext& c) {
  const ElementType type = c.declaredOutput(0).type;
  const int from = storedBits(c.type(0));
  const int to = storedBits(type);
  require(from >= 8 && to >= 8, "{} cannot be read as {}", c.type(0), type);
  Shape shape = c.shape(0);
  if (from > to) shape.push_back(from / to);
  if (from < to) {
    if (shape.empty() || shape.back() != to / from)
      fail("{} needs a last axis of size {} to be read as {}", c.arrayType(0).text(), to / from, type);
    shape.pop_back();
  }
  return {{type, shape}};
}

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
  return [maps = std::move(maps), length = quantization.channelRun(op.shape(0)), inputSize = elementSize(op.type(0)),
          outputSize = elementSize(op.outputType())](const ElementRun& run) {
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
    const QuantizeStage quantizer{
        channel.scale, {channel.zeroPoint, range}, op.variant().rounding == Rounding::Float32};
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

/// A sparse constant is filled in when it is read.
void passDensified(KernelCall& call) { call.setOutput(0, call.value(0)); }

bool givesPerChannel(const DeclaredOp& op) { return op.output().quantization.isPerChannel(); }

const Family conversions([](Catalog& ops) {
  using enum ElementType;
  ops.add("CAST", Category::Quantization, {"input"}, "CastOptions",
          "Converts stored values to the output's type, ignoring quantization.")
      .computes(castRule, elementwise(realTypes | complexTypes))
      .form(ElementwiseForm{prepareCast, "{} converted"})
      .fast(fast::bytesToFloats<false>)
      .versions({"1.5", since("2.7", anyOf<takes<UInt32>, gives<UInt32>>),
                 since("2.8", anyOf<takes<Int8>, gives<Int8>>), since("2.9", anyOf<takes<UInt16>, gives<UInt16>>),
                 since("2.12", anyOf<takes<Float16 | Float64>, gives<Float16 | Float64>>), since("2.15", takes<Int4>),
                 since("2.17", anyOf<takes<BFloat16>, gives<BFloat16>>), "2.21", "2.23"});
  ops.add("BITCAST", Category::Quantization, {"input"}, "BitcastOptions", "Reads the same bytes as the output's type.")
      .computes(bitcastRule, {realTypes | complexTypes, unprepared<reinterpretBytes>})
      .versions({"2.13"});
  ops.add("QUANTIZE", Category::Quantization, {"input"}, "QuantizeOptions",
          "Turns real or quantized values into integers with the output's scale and zero point.")
      .computes(quantizeRule, elementwise(floats | quantizedTypes | Int32))
      .form(ElementwiseForm{prepareQuantize})
      .alsoIn("per channel")
      .fast(fast::prepareQuantize)
      .has(Trait::Quantizes)
      .standsAs(Standing::Conversion)
      .versions({"1.14", since("1.15", gives<Int16>), since("2.7", givesPerChannel), "2.21", "2.21", "2.21"});
  ops.add("DEQUANTIZE", Category::Quantization, {"input"}, "DequantizeOptions",
          "Turns quantized or 16-bit floating-point values into float32.")
      .computes(dequantizeRule, elementwise(floats | Int2 | Int4 | quantizedTypes | UInt16 | Int32))
      .form(ElementwiseForm{prepareDequantize, "the real value of {}"})
      .fast(fast::bytesToFloats<true>)
      .alsoIn("per channel, blockwise")
      .has(Trait::Dequantizes)
      .standsAs(Standing::Conversion)
      .versions({"1.13.1", since("1.14", takes<Int8>), since("1.15", takes<Int16 | Float16>), "2.2",
                 since("2.7", allOf<takes<Int8>, isPerChannel<0>>), since("2.18", takes<Int4>), "2.21", "2.22",
                 "2.23"});
  ops.add("FAKE_QUANT", Category::Quantization, {"input"}, "FakeQuantOptions",
          "Rounds real values to the steps that quantizing them would leave.")
      .computes(likeInput, elementwise(floats))
      .form(ElementwiseForm{prepareFakeQuant})
      .standsAs(Standing::Conversion)
      .versions({"1.5", since("1.10", isSet<"narrow_range">)});
  ops.add("DENSIFY", Category::Quantization, {"input"}, "DensifyOptions",
          "Fills in the zeros that a sparse constant leaves out.")
      .computes(likeInput, {realTypes | complexTypes, unprepared<passDensified>})
      .has(Trait::Densifies)
      .standsAs(Standing::Conversion)
      .versions({"2.2"});
});

}  // namespace

}  // namespace flatlens

#include <cmath>
#include <cstring>

#include "core/kernels/fast/fast_families.h"
#include "core/kernels/fast/packed_part.h"
#include "core/kernels/math/hybrid.h"
#include "core/kernels/math/layer_arithmetic.h"
#include "core/kernels/reference/layer_terms.h"

namespace flatlens::fast {
namespace {

class PackedLayer {
 public:
  PackedLayer(const simd::Routines& routines, const LayerParts& split, const LayerNumbers& numbers)
      : repeats_(split.repeats),
        transposedRows_(split.transposedRows),
        depth_(split.parts.front().inputChannels),
        floats_(numbers.floats()) {
    for (const LayerPart& part : split.parts) parts_.emplace_back(routines, part, numbers);
  }

  void run(std::span<const uint8_t> input, void* output, ThreadPool& threads) const {
    Bytes copy;
    if (repeats_ > 1 || transposedRows_ > 1) {
      copy = floats_ ? rearranged<float>(input) : rearranged<uint8_t>(input);
      input = copy.span();
    }
    for (const PackedPart& part : parts_) part.run(input, static_cast<uint8_t*>(output), threads);
  }

 private:
  template <typename T>
  Bytes rearranged(std::span<const uint8_t> input) const {
    Bytes result = Bytes::allocate(input.size() * repeats_);
    const T* from = reinterpret_cast<const T*>(input.data());
    const T* const end = from + input.size() / sizeof(T);
    T* to = reinterpret_cast<T*>(result.writable());
    if (repeats_ > 1) {
      for (; from < end; ++from) to = std::fill_n(to, repeats_, *from);
      return result;
    }
    for (; from < end; from += transposedRows_ * depth_)
      for (int64_t row = 0; row < transposedRows_; ++row)
        for (int64_t i = 0; i < depth_; ++i) *to++ = from[i * transposedRows_ + row];
    return result;
  }

  std::vector<PackedPart> parts_;
  int32_t repeats_;
  int64_t transposedRows_;
  int64_t depth_;
  bool floats_;
};

/// The plain sums of int8 inputs times int8 weights, from which hybrid and int16x8 layers are put together.
class ByteSums {
 public:
  ByteSums(const KernelSetup& setup, const simd::Routines& routines, const LayerParts& split, bool withWeightSums)
      : layer_(
            routines, split,
            {.inputType = ElementType::Int8, .weights = setup.value(1).bytes().data(), .finish = {.keepSums = true}}),
        type_{ElementType::Int32, setup.outputShape()} {
    if (!withWeightSums) return;
    ThreadPool thisThread(1);
    const std::vector<int8_t> ones(elementCount(setup.shape(layerOperands(setup.op().type()).input)), 1);
    weightSums_ = of(ones, thisThread);
  }

  Array of(std::span<const int8_t> input, ThreadPool& threads) const {
    Array sums = Array::uninitialized(type_);
    layer_.run({reinterpret_cast<const uint8_t*>(input.data()), input.size()}, sums.writableBytes(), threads);
    return sums;
  }

  /// For each output element, the sum of the weights that meet an input rather than padding.
  const int32_t* weightSums() const { return weightSums_ ? weightSums_->values<int32_t>().data() : nullptr; }

 private:
  PackedLayer layer_;
  ArrayType type_;
  std::optional<Array> weightSums_;
};

Evaluate hybridLayer(const KernelSetup& setup, const simd::Routines& routines, const LayerParts& split,
                     const LayerArithmetic& math) {
  if (math.scaling == LayerArithmetic::Scaling::EachProduct) return {};
  return [sums = ByteSums(setup, routines, split, math.asymmetricInput), terms = layerTerms(setup),
          math](KernelCall& call) {
    const QuantizedRows input =
        quantizeRows(call.input<float>(math.operands.input), terms.inputRows, math.asymmetricInput, terms.inputStep);
    const Array products = sums.of(input.values, call.threads());
    const int32_t* product = products.values<int32_t>().data();
    const int32_t* weightSums = sums.weightSums();
    const std::span<const float> bias = call.optionalInput<float>(math.operands.bias);
    const std::span<float> output = call.output<float>();
    LayerTerms::Position at;
    for (size_t i = 0, position = 0; i < output.size(); ++position) {
      terms.locate(position, at);
      const RowScale row = input.rows[at.inputRow];
      for (size_t channel = 0; channel < math.weightScales.size(); ++channel, ++i) {
        const float value =
            scaledHybridSum(math, product[i] - (weightSums ? row.zeroPoint * weightSums[i] : 0), channel, row.scale);
        output[i] = activated(math, bias.empty() ? value : value + bias[channel]);
      }
    }
  };
}

/// An int16 is 256 * high + low + 128 for two signed bytes, whose sums fit 32 bits where its own would not.
Evaluate int16Layer(const KernelSetup& setup, const simd::Routines& routines, const LayerParts& split,
                    const LayerArithmetic& math) {
  constexpr int64_t mostProducts = (1 << 17) - 1;
  const LayerPart& part = split.parts.front();
  const bool symmetric = std::ranges::all_of(math.weightZeros, std::logical_not());
  const int64_t products =
      (part.height.filter + int64_t{1}) * (part.width.filter + 1) * (part.depthwise ? 1 : part.inputChannels);
  if (setup.type(1) == ElementType::Int16 || !symmetric || products > mostProducts) return {};
  std::vector<int64_t> bias = setup.hasInput(math.operands.bias) ? setup.integers(math.operands.bias)
                                                                 : std::vector<int64_t>(math.multipliers.size());
  return [sums = ByteSums(setup, routines, split, true), bias = std::move(bias), math](KernelCall& call) {
    const std::span<const int16_t> input = call.input<int16_t>(math.operands.input);
    std::vector<int8_t> bytes(input.size());
    std::ranges::transform(input, bytes.begin(), [](int16_t value) { return value >> 8; });
    const Array highSums = sums.of(bytes, call.threads());
    std::ranges::transform(input, bytes.begin(), [](int16_t value) { return (value & 255) - 128; });
    const Array lowSums = sums.of(bytes, call.threads());
    const int32_t* high = highSums.values<int32_t>().data();
    const int32_t* low = lowSums.values<int32_t>().data();
    const int32_t* weightSums = sums.weightSums();
    const std::span<int16_t> output = call.output<int16_t>();
    for (size_t i = 0; i < output.size();)
      for (size_t channel = 0; channel < bias.size(); ++channel, ++i) {
        const int64_t sum =
            int64_t{256} * high[i] + low[i] + (int64_t{128} - math.inputZero) * weightSums[i] + bias[channel];
        output[i] = static_cast<int16_t>(storedValue(math, scaledIntegerSum(math, sum, channel)));
      }
  };
}

/// Padding is multiplied like any input here, which adds nothing only while the weights are finite.
bool paddingIsHarmless(const KernelSetup& setup, const LayerParts& split) {
  return std::ranges::none_of(split.parts, &LayerPart::readsPadding) ||
         std::ranges::all_of(setup.input<float>(1), [](float weight) { return std::isfinite(weight); });
}

bool zeroPointsFit(ElementType type, const LayerArithmetic& math) {
  const auto fits = [range = integerRange(type)](int32_t zero) { return zero >= range.min && zero <= range.max; };
  return fits(math.inputZero) && std::ranges::all_of(math.weightZeros, fits);
}

}  // namespace

Evaluate prepareLayer(const KernelSetup& setup, const simd::Routines& routines) {
  using Kind = LayerArithmetic::Kind;
  const LayerArithmetic math = layerArithmetic(setup);
  const LayerParts split = splitLayer(setup);
  if (split.parts.empty() || math.kind == Kind::Blockwise) return {};
  if (math.kind == Kind::Hybrid) return hybridLayer(setup, routines, split, math);
  const ElementType type = setup.type(math.operands.input);
  if (type == ElementType::Int16) return int16Layer(setup, routines, split, math);
  if (math.kind == Kind::Float ? !paddingIsHarmless(setup, split)
                               : !zeroPointsFit(type, math) || setup.outputType() == ElementType::Int16)
    return {};

  LayerNumbers numbers{type,
                       setup.value(1).bytes().data(),
                       math.inputZero,
                       math.weightZeros,
                       {},
                       math.multipliers,
                       {math.realClamp.min, math.realClamp.max, math.outputZero, math.storedClamp.min,
                        math.storedClamp.max, setup.outputType() == ElementType::Int32}};
  if (setup.hasInput(math.operands.bias)) numbers.bias = setup.value(math.operands.bias).bytes().toVector<int32_t>();
  return [layer = PackedLayer(routines, split, numbers), input = math.operands.input](KernelCall& call) {
    layer.run(call.value(input).bytes().span(), call.outputArray().writableBytes(), call.threads());
  };
}

}  // namespace flatlens::fast

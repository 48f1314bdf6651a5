#include <cmath>
#include <numeric>

#include "core/kernels/hybrid.h"
#include "core/kernels/simd/instruction_sets.h"
#include "core/ops/tflite/layers/layer_arithmetic.h"
#include "core/ops/tflite/layers/layer_terms.h"
#include "core/ops/tflite/layers/packed_part.h"
#include "core/ops/tflite/layers/stored_product.h"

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

  const PackedPart& firstPart() const { return parts_.front(); }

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
    const std::vector<int8_t> ones(elementCount(setup.shape(layerForm(setup).operands.input)), 1);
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
  return [sums = ByteSums(setup, routines, split, math.rowRule != RowRule::Symmetric), terms = layerTerms(setup),
          math](KernelCall& call) {
    const QuantizedRows input =
        quantizeRows(call.input<float>(math.operands.input), terms.inputRows, math.rowRule, terms.inputStep);
    const Array products = sums.of(input.values, call.threads());
    const int32_t* product = products.values<int32_t>().data();
    const int32_t* weightSums = sums.weightSums();
    const std::span<const float> bias = call.optionalInput<float>(math.operands.bias);
    const std::span<float> output = call.output<float>();
    LayerTerms::Position at;
    for (size_t i = 0, position = 0; i < output.size(); ++position) {
      if (terms.inputRows > 1) terms.locate(position, at);
      const RowScale row = input.rows[at.inputRow];
      for (size_t channel = 0; channel < math.weightScales.size(); ++channel, ++i) {
        const float value =
            scaledHybridSum(math, product[i] - (weightSums ? row.zeroPoint * weightSums[i] : 0), channel, row.scale);
        output[i] = activated(math, bias.empty() ? value : value + bias[channel]);
      }
    }
  };
}

/// Each block of columns is a product of its own, and the blocks add up in order.
Evaluate blockwiseLayer(const KernelSetup& setup, const simd::Routines& routines, const LayerParts& split,
                        const LayerArithmetic& math) {
  if (!math.weightZeros.empty()) return {};
  const LayerPart& whole = split.parts.front();
  const int64_t blockCount = whole.inputChannels / math.blockSize;
  std::vector<ByteSums> blocks;
  std::vector<float> scales;  // [block, channel]
  std::vector<float> weightSums(whole.channels);
  const int8_t* weights = hybridWeights(setup.value(1)).data();
  for (int64_t block = 0; block < blockCount; ++block) {
    LayerPart part = whole;
    part.firstInput = part.firstWeight = block * math.blockSize;
    part.inputChannels = math.blockSize;
    blocks.emplace_back(setup, routines, LayerParts{{part}}, false);
    for (int64_t channel = 0; channel < whole.channels; ++channel) {
      const int8_t* first = weights + channel * whole.inputChannels + part.firstWeight;
      scales.push_back(math.blockScale(channel * blockCount + block));
      weightSums[channel] += std::accumulate(first, first + math.blockSize, 0) * scales.back();
    }
  }
  LayerArithmetic last{.activation = math.activation, .realClamp = math.realClamp, .rowRule = math.rowRule};
  return [blocks = std::move(blocks), scales = std::move(scales), weightSums, last,
          rows = whole.height.output](KernelCall& call) {
    const QuantizedRows input = quantizeRows(call.input<float>(0), rows, last.rowRule);
    const std::span<float> output = call.output<float>();
    const size_t channels = weightSums.size();
    std::ranges::fill(output, 0.0F);
    for (size_t block = 0; block < blocks.size(); ++block) {
      const Array products = blocks[block].of(input.values, call.threads());
      const int32_t* product = products.values<int32_t>().data();
      for (size_t first = 0; first < output.size(); first += channels)
        for (size_t c = 0; c < channels; ++c) output[first + c] += product[first + c] * scales[block * channels + c];
    }
    const std::span<const float> bias = call.optionalInput<float>(2);
    float* out = output.data();
    for (const RowScale row : input.rows)
      for (size_t c = 0; c < channels; ++c, ++out) {
        const float value = (*out - row.zeroPoint * weightSums[c]) * row.scale;
        *out = activated(last, bias.empty() ? value : value + bias[c]);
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

/// For multipliers that the vector code cannot apply.
Evaluate scaledOneByOne(PackedLayer layer, const LayerArithmetic& math) {
  return [layer = std::move(layer), math](KernelCall& call) {
    const std::span<uint8_t> output(call.outputArray().writableBytes(), call.outputArray().size());
    std::vector<int32_t> sums(output.size());
    layer.run(call.value(math.operands.input).bytes().span(), sums.data(), call.threads());
    for (size_t i = 0; i < output.size(); ++i)
      output[i] = static_cast<uint8_t>(storedValue(math, scaledIntegerSum(math, sums[i], i % math.multipliers.size())));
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

/// Whether the layer's one part takes its input as it is, and gives its output line by line.
bool isOneImage(const KernelSetup& setup, const LayerParts& split) {
  const auto convolution = layerForm(setup).convolution;
  return convolution && !convolution(setup).transposed && split.parts.size() == 1 && split.repeats == 1 &&
         setup.shape(0)[0] == 1;
}

}  // namespace

Evaluate prepareLayer(const KernelSetup& setup, const simd::Routines& routines) {
  using Kind = LayerArithmetic::Kind;
  const LayerArithmetic math = layerArithmetic(setup);
  if (Evaluate stored = prepareStoredProduct(setup, routines, math)) return stored;
  const LayerParts split = splitLayer(setup);
  if (split.parts.empty()) return {};
  if (math.kind == Kind::Blockwise) return blockwiseLayer(setup, routines, split, math);
  if (math.kind == Kind::Hybrid) return hybridLayer(setup, routines, split, math);
  const ElementType type = setup.type(math.operands.input);
  if (type == ElementType::Int16) return int16Layer(setup, routines, split, math);
  if (math.kind == Kind::Float ? !paddingIsHarmless(setup, split)
                               : !zeroPointsFit(type, math) || setup.outputType() == ElementType::Int16)
    return {};

  const bool scalesInVectors = std::ranges::all_of(math.multipliers, [&](const Multiplier& each) {
    return simdScaling(each) && simdScaling(each) == simdScaling(math.multipliers.front());
  });
  const bool keepSums = setup.outputType() == ElementType::Int32 || !scalesInVectors;
  LayerNumbers numbers{
      type,
      setup.value(1).bytes().data(),
      math.inputZero,
      math.weightZeros,
      {},
      math.multipliers,
      {math.realClamp.min, math.realClamp.max, math.outputZero, math.storedClamp.min, math.storedClamp.max, keepSums}};
  if (setup.hasInput(math.operands.bias)) numbers.bias = setup.value(math.operands.bias).bytes().toVector<int32_t>();
  if (!scalesInVectors) return scaledOneByOne(PackedLayer(routines, split, numbers), math);
  const auto layer = std::make_shared<const PackedLayer>(routines, split, numbers);
  Evaluate whole = [layer, input = math.operands.input](KernelCall& call) {
    layer->run(call.value(input).bytes().span(), call.outputArray().writableBytes(), call.threads());
  };
  if (!isOneImage(setup, split)) return whole;
  const WindowAxis& height = split.parts.front().height;
  // The part of a pointwise layer has a line for each pixel.
  const int64_t scale = height.output / setup.outputShape()[1];
  return LineKernel{
      std::move(whole), height.stride, height.padding, height.span(),
      [layer, scale](Lines input, int64_t first, int64_t count, uint8_t* output) {
        layer->firstPart().runLines({input.bytes, input.first * scale}, first * scale, count * scale, output);
      }};
}

}  // namespace flatlens::fast

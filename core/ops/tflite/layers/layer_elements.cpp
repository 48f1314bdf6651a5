// Convolutions and matrix products, one output element at a time. Given a `trace`, the same code tells its steps.

#include "core/kernels/explanation.h"
#include "core/kernels/hybrid.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/layers/layer_arithmetic.h"
#include "core/ops/tflite/layers/layer_terms.h"

namespace flatlens {
namespace {

/// One evaluation of a layer. A double holds any of its output types exactly.
class LayerElements {
 public:
  using Kind = LayerArithmetic::Kind;
  using Position = LayerTerms::Position;

  LayerElements(const KernelSetup& setup, const LayerTerms& terms, const LayerArithmetic& arithmetic)
      : terms_(terms), math_(arithmetic), input_(setup.value(arithmetic.operands.input)), weights_(setup.value(1)) {
    const int bias = math_.operands.bias;
    if (math_.kind != Kind::Integer)
      realBias_ = setup.optionalInput<float>(bias);
    else if (setup.hasInput(bias))
      integerBias_ = setup.integers(bias);
    if (math_.kind == Kind::Hybrid || math_.kind == Kind::Blockwise)
      quantized_ = quantizeRows(input_.values<float>(), terms.inputRows, math_.rowRule, terms.inputStep);
  }

  double element(const Position& at, int32_t channel, Explanation* trace) const {
    switch (math_.kind) {
      case Kind::Float: return finishReal(floatSum(at, channel, trace), channel, trace);
      case Kind::Hybrid: return finishReal(hybridSum(at, channel, trace), channel, trace);
      case Kind::Blockwise: return finishReal(blockwiseSum(at, channel, trace), channel, trace);
      case Kind::Integer: break;
    }
    return finishInteger(integerSum(at, channel, trace), channel, trace);
  }

 private:
  void noteTerm(Explanation& trace, int64_t input, int64_t weight, double contribution) const {
    trace.terms.push_back(
        {{{math_.operands.input, input, input_.number(input)}, {1, weight, weights_.number(weight)}}, contribution});
  }

  float floatSum(const Position& at, int32_t channel, Explanation* trace) const {
    const float* inputs = input_.values<float>().data();
    const float* weights = weights_.values<float>().data();
    float sum = 0;
    terms_.forEach(at, channel, [&](int64_t i, int64_t w) {
      const float product = inputs[i] * weights[w];
      sum += product;
      if (trace) [[unlikely]]
        noteTerm(*trace, i, w, product);
    });
    if (trace) trace->stages.push_back({"accumulator", "sum of input * weight", sum});
    return sum;
  }

  template <typename Input, typename Weight>
  int64_t productSum(std::span<const Input> inputs, int64_t inputZero, std::span<const Weight> weights,
                     int64_t weightZero, const Position& at, int32_t channel, Explanation* trace) const {
    int64_t sum = 0;
    terms_.forEach(at, channel, [&](int64_t i, int64_t w) {
      const int64_t product = (inputs[i] - inputZero) * (weights[w] - weightZero);
      sum += product;
      if (trace) [[unlikely]]
        noteTerm(*trace, i, w, product);
    });
    return sum;
  }

  int64_t integerSum(const Position& at, int32_t channel, Explanation* trace) const {
    const auto sumOf = [&]<typename Input, typename Weight>(Input, Weight) {
      return productSum(input_.values<Input>(), math_.inputZero, weights_.values<Weight>(), math_.weightZeros[channel],
                        at, channel, trace);
    };
    if (input_.type() == ElementType::Int8) return sumOf(int8_t{}, int8_t{});
    if (input_.type() == ElementType::UInt8) return sumOf(uint8_t{}, uint8_t{});
    return weights_.type() == ElementType::Int16 ? sumOf(int16_t{}, int16_t{}) : sumOf(int16_t{}, int8_t{});
  }

  static void noteRow(Explanation& trace, const RowScale& row, double sum) {
    trace.stages.push_back({"accumulator",
                            fmt::format("inputs quantized with scale {} and zero point {}", row.scale, row.zeroPoint),
                            sum});
  }

  float hybridSum(const Position& at, int32_t channel, Explanation* trace) const {
    const RowScale row = quantized_.rows[at.inputRow];
    const float weightScale = math_.weightScales[channel];
    const std::span<const int8_t> weights = hybridWeights(weights_);
    if (math_.scaling == LayerArithmetic::Scaling::EachProduct) {
      float sum = 0;
      terms_.forEach(at, channel, [&](int64_t i, int64_t w) {
        const float product = (quantized_.values[i] - row.zeroPoint) * weights[w] * weightScale * row.scale;
        sum += product;
        if (trace) [[unlikely]]
          noteTerm(*trace, i, w, product);
      });
      if (trace) noteRow(*trace, row, sum);
      return sum;
    }
    const auto sum =
        static_cast<int32_t>(productSum<int8_t>(quantized_.values, row.zeroPoint, weights, 0, at, channel, trace));
    const float scaled = scaledHybridSum(math_, sum, channel, row.scale);
    if (trace) {
      noteRow(*trace, row, sum);
      trace->stages.push_back({"scale", fmt::format("* {} * {}", weightScale, row.scale), scaled});
    }
    return scaled;
  }

  /// The input's zero point comes off once at the end, as in LiteRT.
  float blockwiseSum(const Position& at, int32_t channel, Explanation* trace) const {
    const RowScale row = quantized_.rows[at.inputRow];
    const std::span<const int8_t> weights = hybridWeights(weights_);
    const int8_t* inputs = quantized_.values.data() + at.taps[0].input;
    float sum = 0;
    float weightSum = 0;
    for (int64_t first = 0; first < terms_.depth; first += math_.blockSize) {
      const int64_t firstWeight = channel * terms_.weightChannelStep + first;
      const int64_t block = firstWeight / math_.blockSize;
      const int32_t zero = math_.weightZeros.empty() ? 0 : math_.weightZeros[block];
      const float scale = math_.blockScale(block);
      int32_t blockSum = 0;
      int32_t blockWeights = 0;
      for (int64_t i = 0; i < math_.blockSize; ++i) {
        const int32_t weight = weights[firstWeight + i] - zero;
        blockSum += inputs[first + i] * weight;
        blockWeights += weight;
        if (trace) [[unlikely]]
          noteTerm(*trace, at.taps[0].input + first + i, firstWeight + i,
                   double{scale} * (inputs[first + i] - row.zeroPoint) * weight);
      }
      sum += blockSum * scale;
      weightSum += blockWeights * scale;
    }
    sum -= row.zeroPoint * weightSum;
    if (trace) {
      noteRow(*trace, row, sum);
      trace->stages.push_back({"scale", fmt::format("* {}", row.scale), sum * row.scale});
    }
    return sum * row.scale;
  }

  float finishReal(float sum, int32_t channel, Explanation* trace) const {
    if (!realBias_.empty()) {
      sum += realBias_[channel];
      if (trace) trace->stages.push_back({"bias", fmt::format("{:+}", realBias_[channel]), sum});
    }
    const float result = activated(math_, sum);
    if (trace && (math_.activation != Activation::None || std::isinf(sum)))
      trace->stages.push_back({"clamp", fmt::format("to [{}, {}]", math_.realClamp.min, math_.realClamp.max), result});
    return result;
  }

  int32_t finishInteger(int64_t sum, int32_t channel, Explanation* trace) const {
    const auto wrapped = [&](int64_t value) { return math_.wide ? value : static_cast<int32_t>(value); };
    sum = wrapped(sum);
    if (trace)
      trace->stages.push_back(
          {"accumulator",
           fmt::format("sum of (input{:+}) * (weight{:+})", -math_.inputZero, -math_.weightZeros[channel]),
           static_cast<double>(sum)});
    if (!integerBias_.empty()) {
      sum = wrapped(sum + integerBias_[channel]);
      if (trace)
        trace->stages.push_back({"bias", fmt::format("{:+}", integerBias_[channel]), static_cast<double>(sum)});
    }
    if (math_.multipliers.empty()) return static_cast<int32_t>(sum);
    const int32_t scaled = scaledIntegerSum(math_, sum, channel);
    const int32_t result = storedValue(math_, scaled);
    if (trace) {
      noteScaling(*trace, sum, channel, scaled);
      trace->stages.push_back(
          {"zero point", fmt::format("{:+}", math_.outputZero), static_cast<double>(scaled) + math_.outputZero});
      trace->stages.push_back({"clamp", fmt::format("to [{}, {}]", math_.storedClamp.min, math_.storedClamp.max),
                               static_cast<double>(result)});
    }
    return result;
  }

  void noteScaling(Explanation& trace, int64_t sum, int32_t channel, double scaled) const {
    const Multiplier multiplier = math_.multipliers[channel];
    if (multiplier.rounding >= (math_.wide ? Rounding::Float64 : Rounding::Once))
      return void(rescaleInOneStep(sum, multiplier, Trace(trace.stages)));
    if (math_.wide) {
      trace.stages.push_back({"multiplier",
                              fmt::format("* {} / 2^{} with a 16-bit mantissa, rounded with ties upward",
                                          multiplier.mantissa, 31 - multiplier.shift),
                              scaled});
      return;
    }
    // With the right shift left out, multiplyQuantized stops after its first rounding.
    const Multiplier first{multiplier.mantissa, std::max(multiplier.shift, 0)};
    trace.stages.push_back({"multiplier",
                            fmt::format("* {} / 2^{}, rounded with ties upward", first.mantissa, 31 - first.shift),
                            static_cast<double>(multiplyQuantized(static_cast<int32_t>(sum), first))});
    trace.stages.push_back({"shift",
                            fmt::format("/ 2^{}, rounded with ties {}", first.shift - multiplier.shift,
                                        multiplier.rounding == Rounding::Twice ? "away from zero" : "upward"),
                            scaled});
  }

  const LayerTerms& terms_;
  const LayerArithmetic& math_;
  const Array& input_;
  const Array& weights_;
  std::span<const float> realBias_;
  std::vector<int64_t> integerBias_;
  QuantizedRows quantized_;
};

}  // namespace

Evaluate prepareLayer(const KernelSetup& setup) {
  if (elementCount(setup.outputShape()) == 0) return [](KernelCall& call) { call.outputArray(); };
  return [terms = layerTerms(setup), arithmetic = layerArithmetic(setup)](KernelCall& call) {
    Array& output = call.outputArray();
    const LayerElements layer(call, terms, arithmetic);
    const int32_t channels = output.shape().back();
    call.threads().forRanges(output.size() / channels, [&](int64_t begin, int64_t end) {
      LayerTerms::Position at;
      std::vector<double> values(channels);
      for (int64_t position = begin; position < end; ++position) {
        terms.locate(position, at);
        for (int32_t channel = 0; channel < channels; ++channel) values[channel] = layer.element(at, channel, nullptr);
        dispatch<float, int8_t, uint8_t, int16_t, int32_t>(output.type(), [&]<typename T>() {
          std::ranges::transform(values, output.writable<T>().begin() + position * channels, fromDouble<T>);
        });
      }
    });
  };
}

Explanation explainLayer(const KernelSetup& setup, int64_t element) {
  const LayerTerms terms = layerTerms(setup);
  const LayerArithmetic arithmetic = layerArithmetic(setup);
  const int32_t channels = setup.outputShape().back();
  LayerTerms::Position at;
  terms.locate(element / channels, at);
  Explanation trace;
  LayerElements(setup, terms, arithmetic).element(at, static_cast<int32_t>(element % channels), &trace);
  return trace;
}

}  // namespace flatlens

// The operators of TFLite Micro's signal library that its speech front end uses.

#include "core/kernels/fixed_audio.h"
#include "core/ops/catalog.h"
#include "core/ops/custom_options_map.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/reduce/rows.h"

namespace flatlens {
namespace {

int32_t signalOption(const OpContext& op, const char* name, int64_t highest = INT32_MAX) {
  const int64_t value = flexInteger(customOptionsMap(op.op())[name]);
  require(value >= 0 && value <= highest, "its option {} is {}, which must be from 0 to {}", name, value, highest);
  return static_cast<int32_t>(value);
}

void expectLength(const OpContext& c, int input, ElementType type, int64_t least) {
  expectType(c, input, {type});
  require(elementCount(c.shape(input)) >= least, "its {} has {} elements but needs {}", c.spec().inputRole(input),
          elementCount(c.shape(input)), least);
}

template <ElementType type>
OutputTypes sameShapeIn(const OpContext& c) {
  return {{type, c.shape(0)}};
}

OutputTypes windowRule(const OpContext& c) {
  expectLength(c, 1, ElementType::Int16, 1);
  require(c.rank(0) > 0 && c.shape(0).back() == elementCount(c.shape(1)),
          "its weights do not fit its input's last axis");
  return {c.arrayType(0)};
}

Evaluate prepareWindow(const KernelSetup& op) {
  return [shift = signalOption(op, "shift", 31)](KernelCall& call) {
    const std::span<const int16_t> in = call.input<int16_t>(0), weights = call.input<int16_t>(1);
    const std::span<int16_t> out = call.output<int16_t>();
    for (size_t i = 0; i < in.size(); ++i) out[i] = clampToType<int16_t>(in[i] * weights[i % weights.size()] >> shift);
  };
}

OutputTypes autoScaleRule(const OpContext& c) { return {c.arrayType(0), {ElementType::Int32, {}}}; }

void scaleToFill(KernelCall& call) {
  const int bits = call.output<int32_t>(1)[0] = headroomOf(call.input<int16_t>(0));
  std::ranges::transform(call.input<int16_t>(0), call.output<int16_t>().begin(),
                         [bits](int16_t x) { return x << bits; });
}

OutputTypes spectrumRule(const OpContext& c) {
  const int32_t length = signalOption(c, "fft_length", 1 << 20);
  require(c.rank(0) > 0 && c.shape(0).back() <= length, "its input's last axis must be at most its fft_length {}",
          length);
  ArrayType output = c.arrayType(0);
  output.shape.back() = length + 2;
  return {output};
}

Evaluate prepareSpectrum(const KernelSetup& op) {
  return [spectrum = FixedSpectrum(signalOption(op, "fft_length"))](KernelCall& call) {
    const int64_t samples = call.shape(0).back(), bins = call.outputShape().back();
    const std::span<int16_t> out = call.output<int16_t>();
    for (int64_t row = 0; row < std::ssize(out) / bins; ++row)
      spectrum.transform(call.input<int16_t>(0).subspan(row * samples, samples), out.subspan(row * bins, bins));
  };
}

OutputTypes energyRule(const OpContext& c) { return {{ElementType::UInt32, {c.shapeOfRank(0, 1)[0] / 2}}}; }

/// TFLite Micro leaves the bins outside the range as it finds them. Here they are 0.
Evaluate prepareEnergy(const KernelSetup& op) {
  return [first = signalOption(op, "start_index"),
          end = signalOption(op, "end_index", op.outputShape()[0])](KernelCall& call) {
    const std::span<const int16_t> in = call.input<int16_t>(0);
    const std::span<uint32_t> out = call.output<uint32_t>();
    std::ranges::fill(out, 0);
    for (int64_t i = first; i < end; ++i) out[i] = in[2 * i] * in[2 * i] + in[2 * i + 1] * in[2 * i + 1];
  };
}

OutputTypes filterBankRule(const OpContext& c) {
  const int32_t channels = signalOption(c, "num_channels", INT16_MAX);
  expectLength(c, 1, ElementType::Int16, 0);
  expectLength(c, 2, ElementType::Int16, elementCount(c.shape(1)));
  for (const int list : {3, 4, 5}) expectLength(c, list, ElementType::Int16, channels + 1);
  return {{ElementType::UInt64, {channels}}};
}

/// Channel c is the rising half over band c, and the falling half over band c + 1.
void sumFilterBank(KernelCall& call) {
  const std::span<const uint32_t> in = call.input<uint32_t>(0);
  const auto band = [&](size_t index, int half) {
    const std::span<const int16_t> weights = call.input<int16_t>(half);
    const int bin = call.input<int16_t>(3)[index], weight = call.input<int16_t>(4)[index],
              width = call.input<int16_t>(5)[index];
    require(bin >= 0 && weight >= 0 && bin + width <= std::ssize(in) && weight + width <= std::ssize(weights),
            "its band {} lies outside its input or its weights", index);
    uint64_t sum = 0;
    for (int i = 0; i < width; ++i) sum += weights[weight + i] * uint64_t{in[bin + i]};
    return sum;
  };
  const std::span<uint64_t> out = call.output<uint64_t>();
  for (size_t channel = 0; channel < out.size(); ++channel) out[channel] = band(channel, 2) + band(channel + 1, 1);
}

void takeRoots(KernelCall& call) {
  const int64_t bits = call.integer(1);
  require(bits >= 0 && bits < 32, "it cannot shift by {} bits", bits);
  std::ranges::transform(call.input<uint64_t>(0), call.output<uint32_t>().begin(),
                         [bits](uint64_t x) { return roundedRoot(x) >> bits; });
}

OutputTypes noiseRule(const OpContext& c) { return {c.arrayType(0), c.arrayType(0)}; }

Evaluate prepareNoiseFilter(const KernelSetup& op) {
  const NoiseFilter filter{signalOption(op, "spectral_subtraction_bits", 63), signalOption(op, "smoothing_bits", 31),
                           static_cast<uint32_t>(signalOption(op, "min_signal_remaining")),
                           signalOption(op, "clamping") != 0};
  const std::array newShares{signalOption(op, "smoothing"), signalOption(op, "alternate_smoothing")};
  const std::array oldShares{signalOption(op, "one_minus_smoothing"),
                             signalOption(op, "alternate_one_minus_smoothing")};
  return [=](KernelCall& call) {
    ArrayPtr& state = call.resources().kernelStates[call.ref()];
    Array noise = state && state->arrayType() == call.arrayType(0) ? state->clone() : Array::zeros(call.arrayType(0));
    const std::span<const uint32_t> in = call.input<uint32_t>(0);
    for (size_t i = 0; i < in.size(); ++i)
      call.output<uint32_t>()[i] = filter(in[i], newShares[i % 2], oldShares[i % 2], noise.writable<uint32_t>()[i]);
    state = share(noise);
    call.setOutput(1, noise);
  };
}

OutputTypes gainRule(const OpContext& c) {
  expectLength(c, 1, ElementType::UInt32, elementCount(c.shape(0)));
  expectLength(c, 2, ElementType::Int16, 125);
  return {c.arrayType(0)};
}

Evaluate prepareGain(const KernelSetup& op) {
  return [shift = signalOption(op, "snr_shift", 63)](KernelCall& call) {
    const std::span<uint32_t> out = call.output<uint32_t>();
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = normalizedEnergy(call.input<uint32_t>(0)[i], call.input<uint32_t>(1)[i], call.input<int16_t>(2), shift);
  };
}

Evaluate prepareScaledLog(const KernelSetup& op) {
  return [bits = signalOption(op, "input_correction_bits", 31),
          scale = signalOption(op, "output_scale")](KernelCall& call) {
    std::ranges::transform(call.input<uint32_t>(0), call.output<int16_t>().begin(),
                           [&](uint32_t x) { return clampToType<int16_t>(scaledLog(x << bits, scale)); });
  };
}

const Family signalProcessing([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:SignalWindow", Category::Math, {"input", "weights"}, "",
          "Multiplies each frame of sound by a window.")
      .computes(windowRule, {Int16, prepareWindow});
  ops.add("CUSTOM:SignalFftAutoScale", Category::Math, {"input"}, "",
          "Shifts samples left until they fill 16 bits, and tells how far.")
      .outputs({"output", "bits"})
      .computes(autoScaleRule, {Int16, unprepared<scaleToFill>});
  ops.add("CUSTOM:SignalRfft", Category::Math, {"input"}, "",
          "Gives the spectrum of each frame, as real and imaginary parts in turn.")
      .computes(spectrumRule, {Int16, prepareSpectrum});
  ops.add("CUSTOM:SignalEnergy", Category::Math, {"input"}, "",
          "Gives the squared magnitude of each bin of a spectrum.")
      .computes(energyRule, {Int16, prepareEnergy});
  ops.add("CUSTOM:SignalFilterBank", Category::Reduce,
          {"input", "weights", "unweights", "bin_starts", "weight_starts", "widths"}, "",
          "Sums a spectrum into overlapping bands.")
      .computes(filterBankRule, {UInt32, unprepared<sumFilterBank>});
  ops.add("CUSTOM:SignalFilterBankSquareRoot", Category::Math, {"input", "bits"}, "",
          "Gives each band's square root, shifted back to the scale of the sound.")
      .computes(sameShapeIn<UInt32>, {UInt64, unprepared<takeRoots>});
  ops.add("CUSTOM:SignalFilterBankSpectralSubtraction", Category::Math, {"input"}, "",
          "Follows the noise in each band from frame to frame, and takes it off.")
      .outputs({"output", "noise"})
      .computes(noiseRule, {UInt32, prepareNoiseFilter})
      .hasEffects();
  ops.add("CUSTOM:SignalPCAN", Category::Normalization, {"input", "noise", "gains"}, "",
          "Scales each band by a power of its noise.")
      .computes(gainRule, {UInt32, prepareGain});
  ops.add("CUSTOM:SignalFilterBankLog", Category::Math, {"input"}, "", "Gives the scaled logarithm of each band.")
      .computes(sameShapeIn<Int16>, {UInt32, prepareScaledLog});
});

}  // namespace
}  // namespace flatlens

// The LSTM whose gates' products are rounded to 8 bits. Its input gate is always 1 - the forget gate, and it has no
// peepholes: LiteRT reads neither's weights.

#include "core/ops/affine.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

constexpr Clamp<int32_t> byteRange{INT8_MIN, INT8_MAX};
constexpr Clamp<int32_t> shortRange{INT16_MIN, INT16_MAX};

/// Each gate has three intermediate tensors, which only give their scales.
enum class GatePart : uint8_t { Sum, OfInput, OfOutput };

Affine gatePartAffine(const KernelSetup& op, Gate gate, GatePart part) {
  const int index = 3 * gate + static_cast<int>(part);
  const Tensor* tensor = op.subgraph().tensors.find(op.op().intermediates.at(index));
  require(tensor != nullptr, "its intermediate tensor {} is missing", index);
  const ElementType type = part == GatePart::Sum ? ElementType::Int16 : ElementType::Int8;
  return Affine::of({.type = type, .quantization = tensor->quantization}, fmt::format("intermediate tensor {}", index));
}

/// A matrix times the input or the last output, rounded to 8 bits and then scaled to its gate's sum.
struct ByteProduct {
  int weights;
  int32_t operandZero;
  Multiplier toByte;
  int32_t byteZero;
  Multiplier toSum;

  ByteProduct(const KernelSetup& op, int weights, int operand, Gate gate, GatePart part) : weights(weights) {
    op.shapeOfRank(weights, 2);
    requireTypes(op, ElementType::Int8, {weights});
    const Affine from = Affine::ofInput(op, operand);
    const Affine byte = gatePartAffine(op, gate, part);
    operandZero = from.zeroPoint;
    toByte = op.multiplier(Affine::ofInput(op, weights).scale * from.scale / byte.scale);
    byteZero = byte.zeroPoint;
    toSum = op.multiplier(byte.scale / gatePartAffine(op, gate, GatePart::Sum).scale);
  }

  int32_t operator()(const KernelCall& call, size_t row, std::span<const int8_t> x) const {
    const int32_t dot = centeredDot(call.input<int8_t>(weights).data() + row * x.size(), x, operandZero);
    return multiplyQuantized(StoreStage{byteZero, byteRange}(multiplyQuantized(dot, toByte)) - byteZero, toSum);
  }
};

/// Of a Q0.15 result, toward zero.
int32_t fractionOf(float value) { return shortRange(saturateToInt32(value * 0x1p15F)); }

struct ByteGate {
  Gate gate;
  int norm;
  int bias;
  float normScale;
  ByteProduct ofInput;
  ByteProduct ofOutput;

  ByteGate(const KernelSetup& op, const RecurrentPass& pass, Gate gate)
      : gate(gate),
        norm(pass.gateNorm(gate)),
        bias(pass.bias(gate)),
        normScale(Affine::ofInput(op, norm).scale),
        ofInput(op, pass.inputWeights(gate), pass.input, gate, GatePart::OfInput),
        ofOutput(op, pass.recurrentWeights(gate), pass.state, gate, GatePart::OfOutput) {
    requireTypes(op, ElementType::Int16, {norm});
    requireTypes(op, ElementType::Int32, {bias});
  }

  /// In Q0.15. Normalization and activation are in float32, with Q3.12 between them.
  std::vector<int32_t> operator()(const KernelCall& call, std::span<const int8_t> input,
                                  std::span<const int8_t> output) const {
    const std::span<const int16_t> gains = call.input<int16_t>(norm);
    const std::span<const int32_t> offsets = call.input<int32_t>(bias);
    std::vector<int32_t> values(gains.size());
    float total = 0;
    float squares = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = shortRange(ofInput(call, i, input) + ofOutput(call, i, output));
      const auto value = static_cast<float>(values[i]);
      total += value;
      squares += value * value;
    }
    const auto count = static_cast<float>(values.size());
    const float mean = total / count;
    const float variance = squares / count - mean * mean;
    const float inverseDeviation = 1 / std::sqrt(variance == 0 ? 1e-8F : variance);
    for (size_t i = 0; i < values.size(); ++i) {
      const float real = (values[i] - mean) * inverseDeviation * gains[i] * normScale + offsets[i] * (normScale / 1024);
      const float x = shortRange(saturateToInt32(std::round(real * 4096))) / 4096.0F;
      values[i] = fractionOf(gate == CellGate ? std::tanh(x) : 1 / (1 + std::exp(-x)));
    }
    return values;
  }
};

class ByteGateLstm {
 public:
  ByteGateLstm(const KernelSetup& op, const RecurrentLayout& layout)
      : layout_(layout),
        pass_(layout.passes[0]),
        forget_(op, pass_, ForgetGate),
        update_(op, pass_, CellGate),
        show_(op, pass_, OutputGate) {
    requireStates(op, ElementType::Int8, {pass_.state});
    requireStates(op, ElementType::Int16, {pass_.cellState()});
    requireTypes(op, ElementType::Int8, {pass_.projection()});
    requireTypes(op, ElementType::Int32, {pass_.projectionBias()});
    const float cellScale = Affine::ofInput(op, pass_.cellState()).scale;
    require(cellScale == 0x1p-15F, "with 8-bit gates, its cell state's scale must be 2^-15 but is {}", cellScale);
    const Affine output = Affine::ofInput(op, pass_.state);
    toOutput_ = op.multiplier(Affine::ofInput(op, pass_.projection()).scale * 0x1p-15F / output.scale);
    const float cellClip = op.options().real("cell_clip");
    cellClip_ = storedClip(cellClip < 1 ? cellClip : 0, cellScale, ElementType::Int16);
    store_ = {output.zeroPoint,
              storedClip(op.options().real("proj_clip"), Affine::ofOutput(op).scale, ElementType::Int8)};
    // LiteRT takes these two from other gates. So small a mantissa all but removes the last output from this gate.
    show_.ofOutput.toSum.mantissa = forget_.ofOutput.toSum.shift;
    show_.ofOutput.byteZero = update_.ofInput.byteZero;
  }

  void operator()(KernelCall& call) const {
    const Shape& projection = call.shape(pass_.projection());
    const std::span<int8_t> outputs = call.state<int8_t>(pass_.state);
    const std::span<int16_t> cells = call.state<int16_t>(pass_.cellState());
    runRecurrentPass(call, layout_, pass_, std::as_bytes(outputs), [&](int64_t batch, int64_t row) {
      step(call, sequenceRow(call.input<int8_t>(pass_.input), row, call.shape(pass_.input).back()),
           sequenceRow(outputs, batch, projection[0]), sequenceRow(cells, batch, projection[1]));
    });
  }

 private:
  void step(const KernelCall& call, std::span<const int8_t> input, std::span<int8_t> output,
            std::span<int16_t> cell) const {
    const auto times = [](int32_t a, int32_t b) { return roundingShiftRight(a * b, 15); };
    const std::vector<int32_t> kept = forget_(call, input, output);
    const std::vector<int32_t> update = update_(call, input, output);
    std::vector<int32_t> hidden = show_(call, input, output);
    for (size_t i = 0; i < cell.size(); ++i) {
      cell[i] = static_cast<int16_t>(cellClip_(times(kept[i], cell[i]) + times(INT16_MAX - kept[i], update[i])));
      hidden[i] = times(hidden[i], fractionOf(std::tanh(cell[i] * 0x1p-15F)));
    }
    const std::span<const int8_t> weights = call.input<int8_t>(pass_.projection());
    const std::span<const int32_t> bias = call.input<int32_t>(pass_.projectionBias());
    for (size_t row = 0; row < output.size(); ++row) {
      int64_t sum = bias[row];
      for (size_t i = 0; i < hidden.size(); ++i) sum += int64_t{weights[row * hidden.size() + i]} * hidden[i];
      output[row] = static_cast<int8_t>(store_(multiplyQuantized(sum, toOutput_)));
    }
  }

  RecurrentLayout layout_;
  RecurrentPass pass_;
  ByteGate forget_;
  ByteGate update_;
  ByteGate show_;
  Multiplier toOutput_;
  Clamp<int32_t> cellClip_{};
  StoreStage store_;
};

}  // namespace

Evaluate prepareByteGateLstm(const KernelSetup& op) {
  require(op.spec().formAs<RecurrentForm>()->walk == RecurrentForm::Walk::OneStep,
          "only LSTM has a form with 8-bit gates (12 intermediate tensors)");
  const RecurrentLayout layout = RecurrentLayout::of(op);
  const RecurrentPass& pass = layout.passes[0];
  for (const int input : {pass.gateNorm(ForgetGate), pass.projection(), pass.projectionBias()})
    require(op.hasInput(input), "with 8-bit gates, it needs its {}", op.spec().inputRole(input));
  return ByteGateLstm(op, layout);
}

}  // namespace flatlens

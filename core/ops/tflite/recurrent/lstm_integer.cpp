// The LSTM with int8 inputs, weights and outputs, and int16 gates and cells.

#include "core/kernels/fixed_point.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

int16_t saturateToInt16(int32_t value) { return static_cast<int16_t>(std::clamp(value, INT16_MIN, INT16_MAX)); }

/// The four gates before layer normalization, then the hidden values, have tensors that only give their scales.
const Tensor& lstmIntermediate(const KernelSetup& op, int index) {
  const std::vector<TensorId>& ids = op.op().intermediates;
  require(ids.size() == 5 && ids[index], "its int8 form needs 5 intermediate tensors for their scales but has {}",
          ids.size());
  return op.subgraph().tensors[ids[index]];
}

/// Converters give these tensors any type, float32 too, so the type says nothing about the zero point.
Affine intermediateAffine(const KernelSetup& op, int index) {
  const Tensor scales{.type = ElementType::Int16, .quantization = lstmIntermediate(op, index).quantization};
  return Affine::of(scales, fmt::format("intermediate tensor {}", index));
}

struct IntegerGate {
  Gate gate;
  Multiplier fromInput;
  Multiplier fromOutput;
  Multiplier fromCell;
  Multiplier fromNorm;
  int32_t leastVariance = 1;

  IntegerGate(const KernelSetup& op, const RecurrentPass& pass, Gate gate, int cellExponent) : gate(gate) {
    if (!op.hasInput(pass.inputWeights(gate))) return;
    op.shapeOfRank(pass.recurrentWeights(gate), 2);
    requireTypes(op, ElementType::Int8, {pass.inputWeights(gate), pass.recurrentWeights(gate), pass.projection()});
    requireTypes(op, ElementType::Int16, {pass.peephole(gate), pass.gateNorm(gate)});
    requireTypes(op, ElementType::Int32, {pass.bias(gate), pass.projectionBias()});
    const auto scaleOf = [&](int index) { return Affine::ofInput(op, index).scale; };
    const bool normalizes = op.hasInput(pass.gateNorm(gate));
    const float scale = normalizes ? intermediateAffine(op, gate).scale : 0x1p-12F;
    fromInput = op.multiplier(scaleOf(pass.inputWeights(gate)) * scaleOf(pass.input) / scale);
    fromOutput = op.multiplier(scaleOf(pass.recurrentWeights(gate)) * scaleOf(pass.state) / scale);
    if (op.hasInput(pass.peephole(gate)))
      fromCell = op.multiplier(std::ldexp(scaleOf(pass.peephole(gate)), cellExponent) / scale);
    if (!normalizes) return;
    fromNorm = op.multiplier(scaleOf(pass.gateNorm(gate)) * 0x1p12);
    leastVariance = std::max(1, saturateToInt32(10000 * scaleOf(pass.gateNorm(gate))));
  }

  /// To Q3.12. The mean and the standardized values carry 10 more bits.
  void normalize(std::span<int16_t> values, std::span<const int16_t> weights, std::span<const int32_t> bias) const {
    int64_t sum = 0;
    int64_t squares = 0;
    for (const int64_t value : values) {
      sum += value;
      squares += value * value;
    }
    const int64_t mean = sum * 1024 / std::ssize(values);
    const auto variance = static_cast<int32_t>((squares * ((1 << 20) / std::ssize(values)) - mean * mean) / (1 << 20));
    const Multiplier inverseDeviation = fixedInverseSqrt(variance < 1 ? leastVariance : variance);
    for (size_t i = 0; i < values.size(); ++i) {
      const int32_t standardized = multiplyQuantized(static_cast<int32_t>(1024 * values[i] - mean), inverseDeviation);
      const int32_t weighted = roundingShiftRight(standardized * weights[i] + bias[i], 10);
      values[i] = saturateToInt16(multiplyQuantized(weighted, fromNorm));
    }
  }
};

int cellExponentOf(const KernelSetup& op, const RecurrentPass& pass) {
  const float scale = Affine::ofInput(op, pass.cellState()).scale;
  const std::optional<int> exponent = powerOfTwoExponent(scale);
  require(exponent && *exponent >= -15 && *exponent <= -9,
          "its cell state's scale must be a power of two from 2^-15 to 2^-9 but is {}", scale);
  return *exponent;
}

class IntegerLstm {
 public:
  explicit IntegerLstm(const KernelSetup& op)
      : layout_(RecurrentLayout::of(op)),
        pass_(layout_.passes[0]),
        projects_(op.hasInput(pass_.projection())),
        cells_(op.shape(pass_.bias(OutputGate))[0]),
        outputs_(op.outputShape().back()),
        hidden_(intermediateAffine(op, 4)),
        input_(Affine::ofInput(op, pass_.input)),
        output_(Affine::ofInput(op, pass_.state)),
        cellExponent_(cellExponentOf(op, pass_)),
        toHidden_(op.multiplier(static_cast<float>(0x1p-30 / hidden_.scale))),
        cellClip_(
            storedClip(op.options().real("cell_clip"), op.quantization(pass_.cellState()).scale(), ElementType::Int16)),
        projectionClip_(storedClip(op.options().real("proj_clip"), Affine::ofOutput(op).scale, ElementType::Int8)) {
    require(hidden_.zeroPoint >= INT8_MIN && hidden_.zeroPoint <= INT8_MAX,
            "its hidden values have the zero point {}, which INT8 cannot hold", hidden_.zeroPoint);
    requireStates(op, ElementType::Int8, {pass_.state});
    requireStates(op, ElementType::Int16, {pass_.cellState()});
    for (const Gate gate : allGates) gates_.emplace_back(op, pass_, gate, cellExponent_);
    if (projects_)
      toOutput_ = op.multiplier(Affine::ofInput(op, pass_.projection()).scale * hidden_.scale / output_.scale);
  }

  void operator()(KernelCall& call) const {
    const std::span<int8_t> outputState = call.state<int8_t>(pass_.state);
    const std::span<int16_t> cellState = call.state<int16_t>(pass_.cellState());
    runRecurrentPass(call, layout_, pass_, std::as_bytes(outputState), [&](int64_t batch, int64_t row) {
      const Step step{call, batch, sequenceRow(call.input<int8_t>(pass_.input), row, call.shape(pass_.input).back()),
                      sequenceRow(outputState, batch, outputs_), sequenceRow(cellState, batch, cells_)};
      updateCell(step);
      updateOutput(step);
    });
  }

 private:
  struct Step {
    const KernelCall& call;
    int64_t batch;
    std::span<const int8_t> input;
    std::span<int8_t> output;
    std::span<int16_t> cell;
  };

  /// LiteRT walks the peepholes in rows as long as the output, not the cell. With a projection, they therefore wrap
  /// around and end early among the sequences that it steps together.
  void addPeepholes(const Step& step, const IntegerGate& gate, std::span<int16_t> sums) const {
    const std::span<const int16_t> weights = step.call.optionalInput<int16_t>(pass_.peephole(gate.gate));
    if (weights.empty()) return;
    const int64_t length = std::min(outputs_, cells_);
    const int64_t first = layout_.timeMajor ? step.batch * cells_ : 0;
    const int64_t end = layout_.timeMajor ? layout_.batches * length : length;
    for (int64_t i = 0; i < cells_ && first + i < end; ++i)
      sums[i] =
          saturateToInt16(sums[i] + multiplyQuantized(weights[(first + i) % length] * step.cell[i], gate.fromCell));
  }

  /// In Q0.15.
  std::vector<int16_t> gateValues(const Step& step, Gate which) const {
    const IntegerGate& gate = gates_[which];
    const int8_t* inputWeights = step.call.input<int8_t>(pass_.inputWeights(which)).data();
    const int8_t* recurrentWeights = step.call.input<int8_t>(pass_.recurrentWeights(which)).data();
    const std::span<const int32_t> bias = step.call.input<int32_t>(pass_.bias(which));
    const std::span<const int16_t> norm = step.call.optionalInput<int16_t>(pass_.gateNorm(which));
    std::vector<int16_t> sums(cells_);
    for (int64_t i = 0; i < cells_; ++i) {
      const int32_t ofInput = centeredDot(inputWeights + i * step.input.size(), step.input, input_.zeroPoint) +
                              (norm.empty() ? bias[i] : 0);
      const int32_t ofOutput = centeredDot(recurrentWeights + i * outputs_, step.output, output_.zeroPoint);
      sums[i] = saturateToInt16(saturateToInt16(multiplyQuantized(ofInput, gate.fromInput)) +
                                multiplyQuantized(ofOutput, gate.fromOutput));
    }
    addPeepholes(step, gate, sums);
    if (!norm.empty()) gate.normalize(sums, norm, bias);
    std::ranges::transform(sums, sums.begin(), which == CellGate ? fixedTanh(3) : fixedSigmoid);
    return sums;
  }

  void updateCell(const Step& step) const {
    const bool coupled = !step.call.hasInput(pass_.inputWeights(InputGate));
    const std::vector<int16_t> kept = gateValues(step, ForgetGate);
    const std::vector<int16_t> admitted = coupled ? std::vector<int16_t>() : gateValues(step, InputGate);
    const std::vector<int16_t> update = gateValues(step, CellGate);
    for (int32_t i = 0; i < cells_; ++i) {
      const int32_t share = coupled ? INT16_MAX - kept[i] : admitted[i];
      step.cell[i] = static_cast<int16_t>(cellClip_(roundingShiftRight(kept[i] * step.cell[i], 15) +
                                                    roundingShiftRight(share * update[i], 30 + cellExponent_)));
    }
  }

  void updateOutput(const Step& step) const {
    constexpr Clamp<int32_t> bytes{INT8_MIN, INT8_MAX};
    const std::vector<int16_t> shown = gateValues(step, OutputGate);
    const FixedTanh tanh = fixedTanh(15 + cellExponent_);
    // Before a projection, LiteRT takes the zero point with the opposite sign.
    const StoreStage storeHidden{projects_ ? -hidden_.zeroPoint : hidden_.zeroPoint, bytes};
    std::vector<int8_t> hidden(cells_);
    for (int32_t i = 0; i < cells_; ++i)
      hidden[i] = static_cast<int8_t>(storeHidden(multiplyQuantized(shown[i] * tanh(step.cell[i]), toHidden_)));
    if (!projects_) return void(std::ranges::copy(hidden, step.output.begin()));

    const int8_t* weights = step.call.input<int8_t>(pass_.projection()).data();
    const std::span<const int32_t> bias = step.call.optionalInput<int32_t>(pass_.projectionBias());
    const StoreStage store{output_.zeroPoint, projectionClip_};
    for (int64_t i = 0; i < outputs_; ++i) {
      const int32_t sum =
          centeredDot(weights + i * cells_, hidden, storeHidden.zeroPoint) + (bias.empty() ? 0 : bias[i]);
      step.output[i] = static_cast<int8_t>(store(multiplyQuantized(sum, toOutput_)));
    }
  }

  RecurrentLayout layout_;
  RecurrentPass pass_;
  bool projects_;
  int32_t cells_;
  int32_t outputs_;
  Affine hidden_;
  Affine input_;
  Affine output_;
  int cellExponent_;  ///< log2 of the cell state's scale
  Multiplier toHidden_;
  Multiplier toOutput_;
  Clamp<int32_t> cellClip_;
  Clamp<int32_t> projectionClip_;
  std::vector<IntegerGate> gates_;
};

}  // namespace

Evaluate prepareIntegerLstm(const KernelSetup& op) { return IntegerLstm(op); }

}  // namespace flatlens

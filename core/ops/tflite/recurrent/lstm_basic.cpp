// The basic form of LSTM. Its one matrix gives the gates in the order: input, cell, forget, output.

#include "core/kernels/fixed_point.h"
#include "core/ops/affine.h"
#include "core/ops/tflite/recurrent/recurrent.h"

namespace flatlens {
namespace {

enum BasicInput : uint8_t { BasicData, BasicLastOutput, BasicWeights, BasicBias, BasicLastCell };

/// `sumGates(joined, gates)` takes one sequence's input and last output; `update(gates, cell)` takes one cell's four
/// gates, changes the cell and gives its output.
template <typename Value, typename Cell, typename SumGates, typename Update>
void stepBasicLstm(KernelCall& call, SumGates sumGates, Update update) {
  const int64_t depth = call.shape(BasicData)[1];
  const int64_t cells = call.shape(BasicLastCell)[1];
  const std::span<Value> output = call.output<Value>(0);
  const std::span<Cell> cell = call.output<Cell>(1);
  std::ranges::copy(call.input<Cell>(BasicLastCell), cell.begin());
  for (int64_t batch = 0; batch < call.shape(BasicData)[0] && depth + cells > 0; ++batch) {
    const std::span<Value> joined = sequenceRow(call.output<Value>(2), batch, depth + cells);
    std::ranges::copy(sequenceRow(call.input<Value>(BasicData), batch, depth), joined.begin());
    std::ranges::copy(sequenceRow(call.input<Value>(BasicLastOutput), batch, cells), joined.begin() + depth);
    const std::span<Cell> gates = sequenceRow(call.output<Cell>(3), batch, 4 * cells);
    sumGates(joined, gates);
    for (int64_t i = 0; i < cells; ++i)
      output[batch * cells + i] = update(
          std::array{gates[i], gates[cells + i], gates[2 * cells + i], gates[3 * cells + i]}, cell[batch * cells + i]);
  }
  // Makes them even when there is no sequence.
  call.outputArray(2);
  call.outputArray(3);
  if (call.declaredInput(BasicLastOutput).isVariable)
    std::ranges::copy(output, call.state<Value>(BasicLastOutput).begin());
  if (call.declaredInput(BasicLastCell).isVariable) std::ranges::copy(cell, call.state<Cell>(BasicLastCell).begin());
}

void basicLstmOfFloats(KernelCall& call) {
  const RecurrentWeights weights(call, BasicWeights);
  const auto sigmoid = [](float x) { return 1 / (1 + std::exp(-x)); };
  stepBasicLstm<float, float>(
      call,
      [&](std::span<const float> joined, std::span<float> gates) {
        std::ranges::copy(call.input<float>(BasicBias), gates.begin());
        weights.accumulate(joined, gates);
      },
      [&](std::array<float, 4> gates, float& cell) {
        cell = sigmoid(gates[0]) * std::tanh(gates[1]) + sigmoid(gates[2]) * cell;
        return sigmoid(gates[3]) * std::tanh(cell);
      });
}

/// Inputs and outputs are Q0.7 around 128, gates Q3.12 and cells Q4.11.
void basicLstmOfBytes(KernelCall& call, Multiplier multiplier, int32_t weightZero) {
  constexpr Clamp<int32_t> shorts{INT16_MIN, INT16_MAX};
  const std::span<const uint8_t> weights = call.input<uint8_t>(BasicWeights);
  const std::span<const int32_t> bias = call.input<int32_t>(BasicBias);
  const FixedTanh tanh = fixedTanh(3);
  const auto gated = [](int16_t gate, int32_t value) { return (fixedSigmoid(gate) * value + (1 << 14)) >> 15; };
  stepBasicLstm<uint8_t, int16_t>(
      call,
      [&](std::span<const uint8_t> joined, std::span<int16_t> gates) {
        for (size_t row = 0; row < gates.size(); ++row) {
          int32_t sum = bias[row];
          for (size_t i = 0; i < joined.size(); ++i)
            sum += (joined[i] - 128) * (weights[row * joined.size() + i] - weightZero);
          gates[row] = static_cast<int16_t>(shorts(multiplyQuantized(sum, multiplier)));
        }
      },
      [&](std::array<int16_t, 4> gates, int16_t& cell) {
        cell = static_cast<int16_t>(
            shorts(roundingShiftRight(gated(gates[0], tanh(gates[1])), 4) + gated(gates[2], cell)));
        const int32_t output = gated(gates[3], tanh(static_cast<int16_t>(shorts(2 * cell))));
        return static_cast<uint8_t>(128 + std::min(roundingShiftRight(output, 8), 127));
      });
}

}  // namespace

Evaluate prepareBasicLstm(const KernelSetup& op) {
  if (op.type(BasicData) == ElementType::Float32) {
    requireTypes(op, ElementType::Float32, {BasicLastOutput, BasicBias, BasicLastCell});
    RecurrentWeights::check(op, BasicWeights);
    return basicLstmOfFloats;
  }
  require(op.type(BasicData) == ElementType::UInt8, "its basic form takes FLOAT32 or UINT8, not {}",
          op.type(BasicData));
  requireTypes(op, ElementType::UInt8, {BasicLastOutput, BasicWeights});
  requireTypes(op, ElementType::Int32, {BasicBias});
  requireTypes(op, ElementType::Int16, {BasicLastCell});
  const float cellScale = Affine::ofOutput(op, 1).scale;
  require(powerOfTwoExponent(cellScale) == -11, "its cell state's scale must be 2^-11 but is {}", cellScale);
  // Even the reference kernel leaves this product to the matrix library.
  const auto multiplier =
      Multiplier::of(4096 * Affine::of(op.declaredInput(BasicBias), "bias").scale, Rounding::TiesUpward);
  const int32_t weightZero = Affine::of(op.declaredInput(BasicWeights), "matrix").zeroPoint;
  return [=](KernelCall& call) { basicLstmOfBytes(call, multiplier, weightZero); };
}

}  // namespace flatlens

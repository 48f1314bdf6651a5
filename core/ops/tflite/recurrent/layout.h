#pragma once

#include <array>

#include "core/ops/op_spec.h"

// Where the RNN and LSTM operators keep their operands and how they walk a sequence, for rules and kernels alike.
namespace flatlens {

/// In the order of their operands.
enum Gate : uint8_t { InputGate, ForgetGate, CellGate, OutputGate };
inline constexpr std::array allGates{InputGate, ForgetGate, CellGate, OutputGate};

/// One cell's walk over the sequence. Numbers are indices of the operator's inputs, or -1 for what it cannot have.
struct RecurrentPass {
  int input = 0;
  int weights = 1;      ///< the first of its weights and biases
  int state = 0;        ///< the last output; an LSTM's cell state follows it
  int auxInput = -1;    ///< a second input, which has weights of its own
  int auxWeights = -1;  ///< the first of those
  int layerNorm = -1;   ///< the first of an LSTM's coefficients
  bool backward = false;

  int rnnRecurrentWeights() const { return weights + 1; }
  int rnnBias() const { return weights + 2; }

  int inputWeights(Gate gate) const { return weights + gate; }
  int recurrentWeights(Gate gate) const { return weights + 4 + gate; }
  int peephole(Gate gate) const { return gate == CellGate ? -1 : weights + 8 + std::min<int>(gate, 2); }
  int bias(Gate gate) const { return weights + 11 + gate; }
  int projection() const { return weights + 15; }
  int projectionBias() const { return weights + 16; }
  int cellState() const { return state + 1; }
  int gateAuxWeights(Gate gate) const { return auxWeights < 0 ? -1 : auxWeights + gate; }
  int gateNorm(Gate gate) const { return layerNorm < 0 ? -1 : layerNorm + gate; }
};

struct RecurrentForm {
  enum class Walk : uint8_t { OneStep, Forward, BothWays };
  bool isLstm = false;
  Walk walk = Walk::OneStep;
};

struct RecurrentLayout {
  std::vector<RecurrentPass> passes;  ///< forward, then backward
  int32_t steps = 1;
  int32_t batches = 0;
  bool timeMajor = true;
  bool mergesOutputs = false;  ///< the passes' outputs stand side by side in one tensor

  /// Fails when the input's rank does not suit the operator.
  static RecurrentLayout of(const OpContext& op);

  /// Which row of an input or output belongs to a moment of one sequence.
  int64_t row(int64_t step, int64_t batch) const { return timeMajor ? step * batches + batch : batch * steps + step; }
};

/// Converters store states flat or as [batches, size].
void requireStateSize(const OpContext& c, int index, int32_t batches, int64_t size);
/// The size of a row of one of the inputs, which must all have the same steps and batches.
int32_t sequenceDepth(const OpContext& c, int index);
/// `checkPass` checks one pass, given the number of sequences, and gives the size of its output.
OutputTypes recurrentOutputs(const OpContext& c, int32_t (*checkPass)(const OpContext&, const RecurrentPass&, int32_t));

}  // namespace flatlens

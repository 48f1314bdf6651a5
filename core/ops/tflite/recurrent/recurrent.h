#pragma once

#include "core/kernels/fused_activation.h"
#include "core/ops/kernel_call.h"
#include "core/ops/tflite/recurrent/layout.h"

// What the kernels of RNN, LSTM and SVDF share.
namespace flatlens {

/// A weights input of an operator with float activations: float32, or 8-bit integers, which makes the product hybrid.
/// It holds a view of the input, for one evaluation.
class RecurrentWeights {
 public:
  /// An omitted input adds nothing.
  RecurrentWeights(const KernelSetup& op, int index);
  /// Fails as the constructor would, without reading values.
  static void check(const KernelSetup& op, int index);

  /// sums += weights * x. Weights of rank 1 are the diagonal of a matrix.
  void accumulate(std::span<const float> x, std::span<float> sums) const;
  /// The real value of one element.
  float operator[](size_t index) const;

 private:
  std::span<const float> real_;
  std::span<const int8_t> stored_;
  const Quantization* quantization_ = nullptr;
  size_t rowLength_ = 1;
  bool diagonal_ = false;
  bool asymmetric_ = false;
};

/// Fails unless each of these inputs that is there has that type.
void requireTypes(const KernelSetup& op, ElementType type, std::initializer_list<int> inputs);
/// The same for states, which must be variable tensors too.
void requireStates(const KernelSetup& op, ElementType type, std::initializer_list<int> inputs);

/// The sum of weights[i] * (x[i] - zeroPoint), with as many weights as `x` has elements.
int32_t centeredDot(const int8_t* weights, std::span<const int8_t> x, int32_t zeroPoint);

/// In stored steps, around the stored zero rather than the zero point. A clip below one step clips nothing.
Clamp<int32_t> storedClip(float clip, float scale, ElementType type);

/// Unlike a fused clamp, this applies TANH and SIGN_BIT too.
void applyRecurrentActivation(Activation activation, std::span<float> values);

template <typename T>
std::span<T> sequenceRow(std::span<T> values, int64_t row, int64_t length) {
  return values.subspan(row * length, length);
}

/// Takes one sequence one step on, from that row of the pass's inputs. It leaves the output in the pass's state.
using RecurrentStep = std::function<void(int64_t batch, int64_t row)>;

/// Steps through every sequence in the pass's direction, and copies each output from the state to its place.
void runRecurrentPass(KernelCall& call, const RecurrentLayout& layout, const RecurrentPass& pass,
                      std::span<const std::byte> state, const RecurrentStep& step);

Evaluate prepareFloatLstm(const KernelSetup& op);
Evaluate prepareIntegerLstm(const KernelSetup& op);
Evaluate prepareByteGateLstm(const KernelSetup& op);
Evaluate prepareBasicLstm(const KernelSetup& op);

}  // namespace flatlens

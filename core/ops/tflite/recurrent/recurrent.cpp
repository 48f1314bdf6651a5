#include "core/ops/tflite/recurrent/recurrent.h"

#include <numeric>

#include "core/kernels/fused_activation.h"
#include "core/kernels/hybrid.h"
#include "core/ops/affine.h"
#include "core/ops/expectations.h"

namespace flatlens {
namespace {

/// Sums in a fixed number of lanes, which compilers turn into vector instructions with the same result.
template <typename Sum, typename Term>
Sum sumInLanes(size_t count, Term term) {
  constexpr size_t width = 16;
  std::array<Sum, width> lanes{};
  size_t i = 0;
  for (; i + width <= count; i += width)
    for (size_t lane = 0; lane < width; ++lane) lanes[lane] += term(i + lane);
  Sum sum = std::accumulate(lanes.begin(), lanes.end(), Sum{0});
  for (; i < count; ++i) sum += term(i);
  return sum;
}

}  // namespace

void requireTypes(const KernelSetup& op, ElementType type, std::initializer_list<int> inputs) {
  for (const int input : inputs)
    if (op.hasInput(input) && memoryType(op.type(input)) != type) expectType(op, input, {type});
}

void requireStates(const KernelSetup& op, ElementType type, std::initializer_list<int> inputs) {
  requireTypes(op, type, inputs);
  for (const int input : inputs) op.requireVariable(input);
}

void RecurrentWeights::check(const KernelSetup& op, int index) {
  if (!op.hasInput(index) || op.type(index) == ElementType::Float32) return;
  const Quantization& quantization = op.quantization(index);
  if (!isInteger(op.type(index)) || elementSize(op.type(index)) != 1 || !quantization.isAffine())
    fail("its {} must be FLOAT32, or 8-bit integers with a scale, but is {}", op.spec().inputRole(index),
         op.type(index));
  if (quantization.isPerChannel() && (op.rank(index) == 1 || std::ssize(quantization.scales) != op.shape(index)[0]))
    fail("its {} must have one scale, or one for each row", op.spec().inputRole(index));
}

RecurrentWeights::RecurrentWeights(const KernelSetup& op, int index) {
  if (!op.hasInput(index)) return;
  rowLength_ = op.shape(index).back();
  diagonal_ = op.rank(index) == 1;
  if (op.type(index) == ElementType::Float32) {
    real_ = op.input<float>(index);
    return;
  }
  quantization_ = &op.quantization(index);
  stored_ = hybridWeights(op.value(index));
  asymmetric_ = op.options().flag("asymmetric_quantize_inputs");
}

float RecurrentWeights::operator[](size_t index) const {
  return quantization_ ? quantization_->scale(index / rowLength_) * stored_[index] : real_[index];
}

void RecurrentWeights::accumulate(std::span<const float> x, std::span<float> sums) const {
  if (diagonal_) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += (*this)[i] * x[i];
  } else if (!real_.empty()) {
    for (size_t row = 0; row < sums.size(); ++row) {
      const float* weights = &real_[row * x.size()];
      sums[row] += sumInLanes<float>(x.size(), [&](size_t i) { return weights[i] * x[i]; });
    }
  } else if (!stored_.empty()) {
    std::vector<int8_t> quantized(x.size());
    const RowScale scale = quantizeRow(x, quantized, asymmetric_ ? RowRule::Asymmetric : RowRule::Symmetric);
    for (size_t row = 0; row < sums.size(); ++row)
      sums[row] +=
          centeredDot(&stored_[row * x.size()], quantized, scale.zeroPoint) * (scale.scale * quantization_->scale(row));
  }
}

int32_t centeredDot(const int8_t* weights, std::span<const int8_t> x, int32_t zeroPoint) {
  return sumInLanes<int32_t>(x.size(), [&](size_t i) { return weights[i] * static_cast<int16_t>(x[i] - zeroPoint); });
}

Clamp<int32_t> storedClip(float clip, float scale, ElementType type) {
  const Clamp<int32_t> whole = storedRange(type);
  const int32_t limit = whole(saturateToInt32(clip / scale));
  return limit > 0 ? Clamp<int32_t>{-limit, limit} : whole;
}

void applyRecurrentActivation(Activation activation, std::span<float> values) {
  if (activation == Activation::None) return;
  const Clamp<float> clamp = floatClamp(activation);
  for (float& value : values) {
    if (activation == Activation::Tanh)
      value = std::tanh(value);
    else if (activation == Activation::SignBit)
      value = std::signbit(value) ? 1 : 0;
    else
      value = clamp(value);
  }
}

void runRecurrentPass(KernelCall& call, const RecurrentLayout& layout, const RecurrentPass& pass,
                      std::span<const std::byte> state, const RecurrentStep& step) {
  Array& output = call.outputArray(pass.backward && !layout.mergesOutputs ? 1 : 0);
  if (state.empty()) return;
  const size_t size = state.size() / layout.batches;
  const size_t rowSize = output.shape().back() * elementSize(output.type());
  uint8_t* first = output.writableBytes() + (pass.backward ? rowSize - size : 0);
  for (int64_t batch = 0; batch < layout.batches; ++batch)
    for (int64_t time = 0; time < layout.steps; ++time) {
      const int64_t row = layout.row(pass.backward ? layout.steps - 1 - time : time, batch);
      step(batch, row);
      std::memcpy(first + row * rowSize, &state[batch * size], size);
    }
}

}  // namespace flatlens

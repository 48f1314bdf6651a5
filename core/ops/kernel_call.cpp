#include "core/ops/kernel_call.h"

namespace flatlens {

Multiplier KernelSetup::multiplier(float a, float b, float c, ScaleMath usual) const {
  const ScaleMath math = variant_.scaleMath.value_or(usual);
  if (math == ScaleMath::Float32) return multiplier(a * b / c);
  return multiplier((math == ScaleMath::Float64 ? double{a} * b : a * b) / c);
}

Clamp<int32_t> KernelSetup::storedLimits(Activation activation) const {
  return quantizedClamp(activation, outputType(), outputQuantization(), variant_.limiting);
}

void KernelSetup::requireVariable(int index) const {
  if (!declaredInput(index).isVariable) fail("its {} must be a variable tensor", spec().inputRole(index));
}

Array& KernelCall::outputArray(int index) {
  const ArrayType& type = outputArrayType(index);
  if (!outputs_[index]) outputs_[index] = std::make_shared<Array>(Array::uninitialized(type));
  // Made just above, and not shared with anything until the kernel returns.
  return const_cast<Array&>(*outputs_[index]);
}

uint8_t* KernelCall::outputOverFirstInput() {
  if (mayOverwriteInput && type(0) == outputType() && value(0).size() == elementCount(outputShape()))
    setOutput(0, value(0).reshaped(outputShape()));
  return outputArray().writableBytes();
}

Array& KernelCall::stateArray(int index) {
  if (const auto known = nextStates_.find(index); known != nextStates_.end()) return known->second;
  requireVariable(index);
  return nextStates_.emplace(index, value(index).clone()).first->second;
}

}  // namespace flatlens

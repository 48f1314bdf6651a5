#include "core/kernels/kernel_call.h"

namespace flatlens {

Array& KernelCall::outputArray(int index) {
  const ArrayType& type = outputArrayType(index);
  if (!outputs_[index]) outputs_[index] = std::make_shared<Array>(Array::uninitialized(type));
  // Made just above, and not shared with anything until the kernel returns.
  return const_cast<Array&>(*outputs_[index]);
}

Array& KernelCall::stateArray(int index) {
  if (const auto known = nextStates_.find(index); known != nextStates_.end()) return known->second;
  if (!declaredInput(index).isVariable) fail("its {} must be a variable tensor", spec().inputRole(index));
  return nextStates_.emplace(index, value(index).clone()).first->second;
}

}  // namespace flatlens

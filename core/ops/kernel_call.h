#pragma once

#include <span>

#include "core/base/thread_pool.h"
#include "core/ops/kernel_variant.h"
#include "core/ops/op_spec.h"
#include "core/ops/resources.h"

namespace flatlens {

/// An operator whose shape rule has passed: what a kernel sees when it prepares.
class KernelSetup : public OpContext {
 public:
  KernelSetup(const OpContext& context, const OutputTypes& outputTypes, const KernelVariant& variant = referenceVariant)
      : OpContext(context), outputTypes_(outputTypes), variant_(variant) {}

  const KernelVariant& variant() const { return variant_; }
  const Kernel& kernel() const { return variant_.kernel ? *variant_.kernel : spec().kernel; }
  Multiplier multiplier(double real) const { return Multiplier::of(real, variant_.rounding); }
  /// For a * b / c, in the variant's precision or else in `usual`.
  Multiplier multiplier(float a, float b, float c, ScaleMath usual) const;
  /// An activation's limits for a float output, and for a quantized one.
  Clamp<float> realLimits(Activation activation) const { return floatClamp(activation, variant_.limiting); }
  Clamp<int32_t> storedLimits(Activation activation) const;
  void requireVariable(int index) const;

  const ArrayType& outputArrayType(int index = 0) const { return outputTypes_.at(index); }
  ElementType outputType(int index = 0) const { return outputArrayType(index).element; }
  const Shape& outputShape(int index = 0) const { return outputArrayType(index).shape; }

  /// Fails unless T is the input's memory type.
  template <typename T>
  std::span<const T> input(int index) const {
    return value(index).values<T>();
  }

  /// Empty when the input is omitted.
  template <typename T>
  std::span<const T> optionalInput(int index) const {
    return hasInput(index) ? input<T>(index) : std::span<const T>();
  }

 private:
  const OutputTypes& outputTypes_;
  const KernelVariant& variant_;
};

/// One evaluation. Inputs are never written; the kernel makes each output through `output` or `setOutput`.
class KernelCall : public KernelSetup {
 public:
  KernelCall(const KernelSetup& setup, std::span<ArrayPtr> outputs, Resources& resources, ThreadPool& threads)
      : KernelSetup(setup), outputs_(outputs), resources_(resources), threads_(threads) {}

  /// Allocates the output, uninitialised, with the type and shape that the rule gave. Later calls give the same one.
  Array& outputArray(int index = 0);
  template <typename T>
  std::span<T> output(int index = 0) {
    return outputArray(index).writable<T>();
  }

  /// For an output that shares an input's bytes, holds strings, or has a shape that only the kernel can tell.
  void setOutput(int index, Array value) { outputs_[index] = std::make_shared<Array>(std::move(value)); }

  /// A copy of a variable input to write its next value into, which is kept when the kernel succeeds. Later calls
  /// give the same one. Fails when the tensor is not marked as a variable.
  template <typename T>
  std::span<T> state(int index) {
    return stateArray(index).writable<T>();
  }

  /// Set when nothing will read the first input again, so that the kernel may write into its bytes.
  bool mayOverwriteInput = false;
  /// The output's bytes, which are then those of the first input if it is as large. That keeps fewer in the cache.
  uint8_t* outputOverFirstInput();

  Resources& resources() { return resources_; }
  ThreadPool& threads() { return threads_; }

  /// The variable inputs that `state` was asked for, by input index.
  const std::map<int, Array>& nextStates() const { return nextStates_; }

 private:
  Array& stateArray(int index);

  std::span<ArrayPtr> outputs_;
  Resources& resources_;
  ThreadPool& threads_;
  std::map<int, Array> nextStates_;
};

}  // namespace flatlens

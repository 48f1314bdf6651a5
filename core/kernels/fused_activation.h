#pragma once

#include <algorithm>

#include "core/tensor/quantization.h"

namespace flatlens {

/// Numbered as the schema's ActivationFunctionType.
enum class Activation : uint8_t { None, Relu, ReluN1To1, Relu6, Tanh, SignBit };

/// The option `fused_activation_function`.
Activation fusedActivation(const Record& options);
/// The same for a kernel that can only limit its results. Fails on TANH and SIGN_BIT.
Activation limitingActivation(const Record& options);

template <typename T>
struct Clamp {
  T min;
  T max;

  /// NaN passes through.
  T operator()(T value) const { return std::min(std::max(value, min), max); }
};

enum class Limiting : uint8_t {
  Finite,  ///< "no limit" is the largest finite float, and a quantized limit's tie goes away from zero
  Open,    ///< infinity passes, and the tie goes to even
};

Clamp<float> floatClamp(Activation activation, Limiting limiting = Limiting::Finite);
/// The activation's limits in an output's stored values, within the range of its type.
Clamp<int32_t> quantizedClamp(Activation activation, ElementType type, const Quantization& quantization,
                              Limiting limiting = Limiting::Finite);

}  // namespace flatlens

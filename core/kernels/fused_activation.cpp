#include "core/kernels/fused_activation.h"

#include <cmath>
#include <limits>

namespace flatlens {

Activation fusedActivation(const Record& options) {
  return static_cast<Activation>(options.integer("fused_activation_function"));
}

Activation limitingActivation(const Record& options) {
  const Activation activation = fusedActivation(options);
  if (activation > Activation::Relu6)
    fail("it cannot apply {} as its fused_activation_function, and LiteRT would leave that out",
         options.enumName("fused_activation_function"));
  return activation;
}

Clamp<float> floatClamp(Activation activation, Limiting limiting) {
  const float largest = limiting == Limiting::Open ? INFINITY : std::numeric_limits<float>::max();
  switch (activation) {
    case Activation::Relu: return {0, largest};
    case Activation::ReluN1To1: return {-1, 1};
    case Activation::Relu6: return {0, 6};
    default: return {-largest, largest};
  }
}

Clamp<int32_t> quantizedClamp(Activation activation, ElementType type, const Quantization& quantization,
                              Limiting limiting) {
  const IntegerRange range = integerRange(type);
  const auto lowest = static_cast<double>(std::max<int64_t>(range.min, std::numeric_limits<int32_t>::min()));
  const auto highest = static_cast<double>(std::min<int64_t>(range.max, std::numeric_limits<int32_t>::max()));
  const auto stored = [&](float limit) {
    if (std::abs(limit) == std::numeric_limits<float>::max()) return limit < 0 ? lowest : highest;
    const float steps = std::round(limit / quantization.scale());
    require(std::isfinite(steps), "its output's scale is {}", quantization.scale());
    const double rounded =
        limiting == Limiting::Open
            ? std::nearbyint(limit / quantization.scale() + static_cast<float>(quantization.zeroPoint()))
            : static_cast<double>(steps) + quantization.zeroPoint();
    return std::clamp(rounded, lowest, highest);
  };
  const Clamp<float> real = floatClamp(activation);
  return {static_cast<int32_t>(stored(real.min)), static_cast<int32_t>(stored(real.max))};
}

}  // namespace flatlens

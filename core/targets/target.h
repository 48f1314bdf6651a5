#pragma once

#include <string_view>

#include "core/kernels/requantize.h"

namespace flatlens {

/// A runtime whose arithmetic a run follows. What it takes and allocates is in its folder beside this file.
struct Target {
  std::string_view name;
  Rounding rounding;
};

/// TensorFlow Lite 2.19.1's reference kernels.
inline constexpr Target referenceTarget{"reference", Rounding::Twice};

}  // namespace flatlens

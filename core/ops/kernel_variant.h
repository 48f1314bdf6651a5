#pragma once

#include <optional>

#include "core/kernels/fused_activation.h"
#include "core/kernels/hybrid.h"
#include "core/kernels/requantize.h"

namespace flatlens {

struct DeclaredOp;
struct Kernel;

/// The precision in which a * b / c of three scales is worked out.
enum class ScaleMath : uint8_t { Float32, Float64, ProductInFloat32 };

/// How one runtime computes one operator, which its target chooses. The defaults are the reference kernels'.
struct KernelVariant {
  const Kernel* kernel = nullptr;  ///< one of the target's own, in place of the entry's
  Rounding rounding = Rounding::Twice;
  std::optional<ScaleMath> scaleMath;  ///< otherwise each kernel has its own
  Limiting limiting = Limiting::Finite;
  std::optional<RowRule> rowRule;  ///< for a hybrid layer; otherwise its form decides
  bool fusesMultiplyAdd = true;
  bool keepsDeclaredShapes = false;
  /// For an operator that is composed of others: how each of those is computed.
  KernelVariant (*ofPart)(const DeclaredOp&) = nullptr;
};

inline constexpr KernelVariant referenceVariant;

}  // namespace flatlens

#pragma once

#include "core/kernels/simd/routines.h"
#include "core/ops/line_kernel.h"
#include "core/ops/tflite/layers/layer_parts.h"

namespace flatlens::fast {

/// The form in which the multiplying instruction wants 8-bit inputs.
enum class StagedBytes : uint8_t { Unsigned, Signed, Widened };

/// Copies a band of input lines into a buffer that stays in the cache, with its padding and in the form that the
/// multiplying instruction wants, so that the inner loops have no edges.
class Staging {
 public:
  /// `zero` is the stored value of padding. With `phases` above 1, a line holds every `phases`-th pixel from the
  /// first, then every one from the second, and so on.
  Staging(const LayerPart& part, ElementType type, int32_t zero, StagedBytes form, int32_t phases);

  int64_t pixelStep() const { return pixelBytes_; }
  int64_t lineStep() const { return phases_ * phaseWidth_ * pixelBytes_; }
  /// From a window's first tap to another.
  int64_t tapOffset(int64_t row, int64_t column) const;
  /// What padding holds when bytes are not widened.
  int32_t stagedZero() const { return padding_; }

  /// The first tap of output line `first`, with all that `count` lines read behind it. Valid until the thread's next
  /// call.
  const uint8_t* band(const simd::Routines& routines, Lines input, int64_t first, int64_t count) const;

 private:
  WindowAxis height_;
  WindowAxis width_;
  int32_t phases_;
  simd::StageJob job_;  ///< all but the places and the lines
  std::vector<simd::StagePhase> line_;
  int64_t pixelBytes_;
  int64_t phaseWidth_;
  int32_t padding_;
  bool sameLayout_;  ///< as the input
  bool inPlace_;     ///< nothing needs copying
};

}  // namespace flatlens::fast

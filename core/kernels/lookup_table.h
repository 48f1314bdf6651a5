#pragma once

#include <array>
#include <functional>

#include "core/kernels/trace.h"

// How int16 kernels approximate smooth functions: by straight lines between samples.
namespace flatlens {

/// 512 segments over the whole range of int16.
class InterpolatedTable {
 public:
  /// Samples in the precision of Real, float or double, which shows in the last bit. The output is symmetric.
  template <typename Real>
  static InterpolatedTable of(Real inputScale, int32_t inputZeroPoint, Real outputScale,
                              const std::function<Real(Real)>& function, bool fusesMultiplyAdd);

  int16_t operator()(int16_t x, Trace trace = {}) const {
    const int segment = 256 + (x >> 7);
    const int16_t start = trace("look-up", samples_[segment], "sample {} of 513", segment);
    const auto rise = static_cast<int16_t>(samples_[segment + 1] - start);
    return trace("interpolation", static_cast<int16_t>(start + ((rise * (x & 127) + 64) >> 7)),
                 "{} + {} * {} / 128, rounded", start, rise, x & 127);
  }

 private:
  std::array<int16_t, 513> samples_{};
};

/// LOGISTIC and TANH of int16, to Q0.15. They share one table of the sigmoid, since tanh(x) = 2 sigmoid(2x) - 1.
class SigmoidTable {
 public:
  SigmoidTable(float inputScale, bool isTanh);
  /// For an input whose scale is 2^exponent.
  static SigmoidTable forPowerOfTwo(int exponent, bool isTanh);
  int16_t operator()(int16_t stored, Trace trace = {}) const;

 private:
  const uint16_t* samples_;
  bool isTanh_;
  /// To steps of 1 / (3 * 4096).
  int32_t multiplier_ = 0;
  int shift_ = 0;
};

}  // namespace flatlens

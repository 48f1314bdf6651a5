#pragma once

#include "core/rewrite/trials.h"

namespace flatlens {

// What values tensors take on samples, and the quantization that suits them.

struct ValueRange {
  float low = 0;
  float high = 0;

  void include(const ValueRange& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  float magnitude() const { return std::max(-low, high); }
};

/// Unsigned and signed bytes span the range, and 16 bits are symmetric. Zero is always a step.
Quantization quantizationFor(ValueRange range, ElementType type);
ValueRange rangeOf(const Tensor& quantized);
/// The FLOAT32 values after a trip through that quantization.
Array roundTripped(const Array& values, const Quantization& quantization, ElementType type);

/// For tensors whose only reader gives the same result for all values past some limit: those limits, by channel.
using UsefulRanges = std::map<TensorRef, std::vector<ValueRange>>;
UsefulRanges findUsefulRanges(const Model& model);

struct Observed {
  ValueRange range;                  ///< it includes zero
  std::vector<ValueRange> channels;  ///< along the last axis
  bool isWild = false;               ///< it has infinities, NaNs or the huge numbers of a mask
  std::vector<int64_t> counts;       ///< of the values other than zero, in equal bins over `range`

  /// The squared errors from clipping to a range, and from 255 steps inside it.
  std::pair<double, double> errorsWithin(ValueRange chosen) const;
  /// The range in which 8 bits give the least error. Rounding errors average out in the next layer, while clipped
  /// values err together, so by default those weigh more.
  ValueRange bestRange(double clippingWeight = 2) const;
};

using Observations = std::map<TensorRef, Observed>;

/// Of all FLOAT32 tensors that the trials compute. Without `counts` it takes one pass instead of two.
Observations observe(const ModelPtr& model, const Trials& trials, const UsefulRanges& useful, bool counts,
                     const Progress& progress);

}  // namespace flatlens

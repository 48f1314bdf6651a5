#pragma once

#include <map>

#include "core/tools/diff/comparison.h"

namespace flatlens {

/// Quantizers scale the channels of a tensor apart, and the layers that read it undo that. One model's values are then
/// the other's times a factor for each channel, which is no error.
class ChannelFactors {
 public:
  /// Finds them from the weights. Factors that the next layers do not undo are an error, and are left out.
  explicit ChannelFactors(const Comparison& comparison);

  bool has(Both<TensorRef> tensors) const { return factors_.contains(tensors[side_]); }
  /// A value of one side's tensor as the other would have it, in FLOAT32. Without factors, the value itself.
  ArrayPtr forOtherSide(Side side, Both<TensorRef> tensors, const ArrayPtr& value) const;

 private:
  const Comparison& comparison_;
  Side side_;                                        ///< the one in floats, if there is one
  std::map<TensorRef, std::vector<float>> factors_;  ///< that its tensors have on the other side
};

}  // namespace flatlens

#pragma once

#include <map>

#include "core/tools/diff/comparison.h"

namespace flatlens {

/// Quantizers scale the channels of a tensor apart, and the layers that read it undo that. B's values are then A's
/// times a factor for each channel, which is no error.
class ChannelFactors {
 public:
  /// Finds them from the weights. Factors that the next layers do not undo are an error, and are left out.
  explicit ChannelFactors(const Comparison& comparison);

  size_t tensorCount() const { return factors_.size(); }
  /// A value of A's tensor as B would have it, in FLOAT32, or else the value itself.
  ArrayPtr toB(TensorRef ofA, const ArrayPtr& value) const;
  ArrayPtr toA(TensorRef ofA, const ArrayPtr& value) const;
  bool has(TensorRef ofA) const { return factors_.contains(ofA); }

 private:
  ArrayPtr scaled(TensorRef ofA, const ArrayPtr& value, bool divides) const;

  const Model& a_;
  std::map<TensorRef, std::vector<float>> factors_;
};

}  // namespace flatlens

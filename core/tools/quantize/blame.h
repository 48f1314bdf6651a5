#pragma once

#include "core/rewrite/trials.h"

namespace flatlens {

/// What the rounding of one tensor of a quantized model does to its outputs, with all else exact.
struct Blame {
  TensorRef where;
  double outputSqnr = 0;
  std::string_view cause;        ///< "clipping", "coarse steps" or "unequal channels"
  std::vector<std::string> fix;  ///< the words of an edit; none where only a new `quantize` helps
};

/// The worst first. `exactWeights` has the float values of those of its constants for which they are known.
std::vector<Blame> blameRounding(const Model& quantized, const std::map<TensorRef, Array>& exactWeights,
                                 const Trials& trials, const Progress& progress);

}  // namespace flatlens

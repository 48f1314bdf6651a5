#pragma once

#include <string>

#include "core/ops/op_context.h"

// Results whose number depends on the data, so that the shape rule has to find them as the kernel does.
namespace flatlens {

/// The flat positions of the elements that are not zero.
std::vector<int64_t> nonZeroPositions(const Array& array);

struct DistinctValues {
  std::vector<int64_t> firstPositions;  ///< of each distinct value, ascending
  std::vector<int64_t> ordinals;        ///< for each element, which distinct value it is
};

DistinctValues distinctValues(const Array& array);

/// SKIP_GRAM's output.
std::vector<std::string> skipGrams(const OpContext& c);

}  // namespace flatlens

#pragma once

#include <algorithm>
#include <cstdint>

#include "core/model/model.h"

// Sizes of a model that may be broken: a negative axis counts as empty, and nothing overflows.
namespace flatlens {

/// For counts that are not negative.
inline int64_t cappedSum(int64_t a, int64_t b) { return a + std::min(b, INT64_MAX - a); }

inline int64_t cappedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

inline int64_t declaredElements(const Tensor& tensor) {
  int64_t count = 1;
  for (const int32_t size : tensor.shape) count = cappedProduct(count, std::max(size, 0));
  return count;
}

/// In memory; zero for a type whose elements have no fixed size.
inline int64_t declaredBytes(const Tensor& tensor) {
  return cappedProduct(declaredElements(tensor), static_cast<int64_t>(elementSize(memoryType(tensor.type))));
}

}  // namespace flatlens

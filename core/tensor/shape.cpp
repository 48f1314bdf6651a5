#include "core/tensor/shape.h"

#include <limits>

#include "core/base/error.h"

namespace flatlens {

int64_t elementCount(std::span<const int32_t> shape) {
  // Leaves room to multiply by an element's size. Empty axes are skipped so that partial products fit as well.
  constexpr int64_t most = int64_t{1} << 56;
  int64_t count = 1;
  bool empty = false;
  for (const int32_t size : shape) {
    if (size < 0) fail("the shape {} has a negative size", shapeText(shape));
    empty |= size == 0;
    if (size > 0 && (__builtin_mul_overflow(count, int64_t{size}, &count) || count > most))
      fail("the shape {} has too many elements", shapeText(shape));
  }
  return empty ? 0 : count;
}

int32_t toDimension(int64_t size) {
  require(size >= 0 && size <= std::numeric_limits<int32_t>::max(), "{} is not a possible size for an axis", size);
  return static_cast<int32_t>(size);
}

std::string shapeText(std::span<const int32_t> shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

std::string ArrayType::text() const { return typeName(element) + shapeText(shape); }

}  // namespace flatlens

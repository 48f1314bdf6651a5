#include "core/kernels/combiner.h"

#include <algorithm>
#include <map>

#include "core/tensor/native_types.h"

namespace flatlens {
namespace {

template <Combination combination, typename T>
T combined(T a, T b) {
  if constexpr (combination == Combination::Replace) return b;
  if constexpr (combination == Combination::Minimum) return std::min(a, b);
  if constexpr (combination == Combination::Maximum) return std::max(a, b);
  if constexpr (combination == Combination::And) return a != 0 && b != 0;
  if constexpr (combination == Combination::Or) return a != 0 || b != 0;
  const auto wide = combination == Combination::Add ? a + b : a * b;
  return static_cast<T>(wide);
}

template <Combination combination, typename T>
void combineRun(uint8_t* totals, const uint8_t* values, int64_t count) {
  using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  T* a = reinterpret_cast<T*>(totals);
  const T* b = reinterpret_cast<const T*>(values);
  for (int64_t i = 0; i < count; ++i) a[i] = T(combined<combination>(Number(a[i]), Number(b[i])));
}

}  // namespace

Combiner combinerFor(ElementType type, Combination combination) {
  return dispatchReal(type, [&]<typename T>() -> Combiner {
    switch (combination) {
      case Combination::Add: return combineRun<Combination::Add, T>;
      case Combination::Multiply: return combineRun<Combination::Multiply, T>;
      case Combination::Minimum: return combineRun<Combination::Minimum, T>;
      case Combination::Maximum: return combineRun<Combination::Maximum, T>;
      case Combination::And: return combineRun<Combination::And, T>;
      case Combination::Or: return combineRun<Combination::Or, T>;
      case Combination::Replace: return combineRun<Combination::Replace, T>;
    }
    fail("it names no known function to combine elements with");
  });
}

Array combinedArrays(const Array& a, const Array& b, Combination combination) {
  Array result = a.clone();
  combinerFor(a.type(), combination)(result.writableBytes(), b.bytes().data(), result.size());
  return result;
}

Array neutralArray(const ArrayType& type, Combination combination) {
  Array array = Array::uninitialized(type);
  dispatch<float, double, int8_t, uint8_t, int16_t, int32_t, int64_t, bool>(type.element, [&]<typename T>() {
    T neutral = combination == Combination::Add ? 0 : 1;
    if (combination == Combination::Maximum) neutral = std::numeric_limits<T>::lowest();
    if (combination == Combination::Minimum) neutral = std::numeric_limits<T>::max();
    std::ranges::fill(array.writable<T>(), neutral);
  });
  return array;
}

}  // namespace flatlens

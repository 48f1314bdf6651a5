#include "core/kernels/math/combiner.h"

#include <algorithm>
#include <map>

#include "core/model/native_types.h"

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

Combination regionCombination(const OpContext& c, std::string_view option) {
  using enum Combination;
  static const std::map<std::string_view, Combination> known{
      {"ADD", Add},         {"STABLEHLO_ADD", Add},         {"MUL", Multiply},    {"STABLEHLO_MULTIPLY", Multiply},
      {"MINIMUM", Minimum}, {"STABLEHLO_MINIMUM", Minimum}, {"MAXIMUM", Maximum}, {"STABLEHLO_MAXIMUM", Maximum},
      {"LOGICAL_AND", And}, {"STABLEHLO_AND", And},         {"LOGICAL_OR", Or},   {"STABLEHLO_OR", Or},
  };
  const Subgraph& region = c.model().subgraphs[SubgraphId(c.options().integer(option))];
  if (region.order.empty()) return Replace;
  const auto found = known.find(region.operators[region.order[0]].type());
  require(region.order.size() == 1 && found != known.end(),
          "the subgraph that its {} names must be one ADD, MUL, MINIMUM, MAXIMUM, AND or OR", option);
  return found->second;
}

}  // namespace flatlens

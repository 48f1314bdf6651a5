#include "core/tensor/type_set.h"

#include <bit>

namespace flatlens {

std::string TypeSet::text() const {
  using enum ElementType;
  if (*this == anyType) return "any";
  if (std::popcount(bits) > 32) return "any but " + (~*this).text();
  std::vector<ElementType> names;
  for (const ElementType type : {Float32, Float16, BFloat16, Float64, Complex64, Complex128, Int2, Int4, Int8, UInt8,
                                 Int16, UInt16, Int32, UInt32, Int64, UInt64, Bool, String, Resource})
    if (contains(type)) names.push_back(type);
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace flatlens

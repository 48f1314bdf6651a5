#pragma once

#include <string>

#include "core/tensor/element_type.h"

namespace flatlens {

/// Some element types: `Float32 | Int8`.
struct TypeSet {
  uint64_t bits = 0;

  constexpr TypeSet() = default;
  /// The top bit stands for every type that is newer than flatlens.
  constexpr TypeSet(ElementType type)
      : bits(uint64_t{1} << std::min(static_cast<unsigned>(static_cast<int>(type) + 7), 63U)) {}

  constexpr bool contains(ElementType type) const { return (bits & TypeSet(type).bits) != 0; }
  constexpr bool operator==(const TypeSet&) const = default;
  constexpr TypeSet operator~() const { return withBits(~bits); }
  static constexpr TypeSet withBits(uint64_t bits) {
    TypeSet set;
    set.bits = bits;
    return set;
  }

  /// "FLOAT32, INT8", "any" or "any but STRING".
  std::string text() const;
};

}  // namespace flatlens

// In the namespace, this would hide Qt's operators of the same name.
constexpr flatlens::TypeSet operator|(flatlens::TypeSet a, flatlens::TypeSet b) {
  return flatlens::TypeSet::withBits(a.bits | b.bits);
}
constexpr flatlens::TypeSet operator|(flatlens::ElementType a, flatlens::ElementType b) {
  return flatlens::TypeSet(a) | b;
}

namespace flatlens {

inline constexpr TypeSet anyType = ~TypeSet();
/// Those that are computed in float32.
inline constexpr TypeSet floats = ElementType::Float32 | ElementType::Float16 | ElementType::BFloat16;
inline constexpr TypeSet byteTypes = ElementType::Int8 | ElementType::UInt8;
inline constexpr TypeSet quantizedTypes = byteTypes | ElementType::Int16;
inline constexpr TypeSet indexTypes = ElementType::Int32 | ElementType::Int64;
inline constexpr TypeSet integerTypes =
    quantizedTypes | indexTypes | ElementType::UInt16 | ElementType::UInt32 | ElementType::UInt64;
inline constexpr TypeSet realTypes = floats | ElementType::Float64 | integerTypes | ElementType::Bool;
inline constexpr TypeSet complexTypes = ElementType::Complex64 | ElementType::Complex128;

}  // namespace flatlens

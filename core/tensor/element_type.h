#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace flatlens {

/// Numbered as the schema's TensorType. A file may hold other numbers, which are kept.
enum class ElementType : int8_t {
  MxInt8 = -7,
  MxFp4 = -6,
  GgmlQ8_1 = -5,
  GgmlQ8_0 = -4,
  GgmlQ4_1 = -3,
  GgmlQ4_0 = -2,
  Float32 = 0,
  Float16 = 1,
  Int32 = 2,
  UInt8 = 3,
  Int64 = 4,
  String = 5,
  Bool = 6,
  Int16 = 7,
  Complex64 = 8,
  Int8 = 9,
  Float64 = 10,
  Complex128 = 11,
  UInt64 = 12,
  Resource = 13,
  Variant = 14,
  UInt32 = 15,
  UInt16 = 16,
  Int4 = 17,
  BFloat16 = 18,
  Int2 = 19,
  UInt4 = 20,
  Float8E4M3 = 21,
  Float8E5M2 = 22,
};

/// Circle's number for UINT4; reading and writing translate it.
inline constexpr int circleUInt4 = -1;

/// As the schema spells it: "FLOAT32".
std::string typeName(ElementType type);
ElementType parseElementType(std::string_view name);

/// Bits per element in a file; 0 where elements have no fixed size.
int storedBits(ElementType type);

/// The type whose layout elements have in memory: packed integers take a byte each, a resource is an INT32 handle.
constexpr ElementType memoryType(ElementType type) {
  switch (type) {
    case ElementType::Int2:
    case ElementType::Int4: return ElementType::Int8;
    case ElementType::UInt4: return ElementType::UInt8;
    case ElementType::Resource: return ElementType::Int32;
    default: return type;
  }
}

/// Bytes per element in memory; 0 where elements have no fixed size.
size_t elementSize(ElementType type);

bool isInteger(ElementType type);
bool isFloat(ElementType type);
/// Whether each element is one number: not a string, a complex pair or a handle.
inline bool holdsRealValues(ElementType type) { return isInteger(type) || isFloat(type) || type == ElementType::Bool; }
/// The types in which quantized models keep their activations.
constexpr bool isQuantizedType(ElementType type) {
  return type == ElementType::Int8 || type == ElementType::UInt8 || type == ElementType::Int16;
}

struct IntegerRange {
  int64_t min;
  int64_t max;
};
/// For an integer type or BOOL. UINT64's upper end is cut to INT64's.
IntegerRange integerRange(ElementType type);

}  // namespace flatlens

template <>
struct fmt::formatter<flatlens::ElementType> : fmt::formatter<std::string_view> {
  auto format(flatlens::ElementType type, format_context& context) const {
    return formatter<std::string_view>::format(flatlens::typeName(type), context);
  }
};

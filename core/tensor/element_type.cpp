#include "core/tensor/element_type.h"

#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/schema/schema.h"

namespace flatlens {
namespace {

enum class Family : uint8_t { Other, Signed, Unsigned, Float };

struct TypeFacts {
  Family family;
  int bits;
};

TypeFacts factsOf(ElementType type) {
  using enum ElementType;
  switch (type) {
    case Int2: return {Family::Signed, 2};
    case Int4: return {Family::Signed, 4};
    case Int8: return {Family::Signed, 8};
    case Int16: return {Family::Signed, 16};
    case Int32: return {Family::Signed, 32};
    case Int64: return {Family::Signed, 64};
    case UInt4: return {Family::Unsigned, 4};
    case UInt8: return {Family::Unsigned, 8};
    case UInt16: return {Family::Unsigned, 16};
    case UInt32: return {Family::Unsigned, 32};
    case UInt64: return {Family::Unsigned, 64};
    case Float8E4M3:
    case Float8E5M2: return {Family::Float, 8};
    case Float16:
    case BFloat16: return {Family::Float, 16};
    case Float32: return {Family::Float, 32};
    case Float64: return {Family::Float, 64};
    case Bool: return {Family::Other, 8};
    case Resource: return {Family::Other, 32};
    case Complex64: return {Family::Other, 64};
    case Complex128: return {Family::Other, 128};
    default: return {Family::Other, 0};
  }
}

const EnumType& typeNames() {
  static const EnumType& names = enumType("TensorType");
  return names;
}

}  // namespace

std::string typeName(ElementType type) {
  if (static_cast<int>(type) == INT8_MIN) return "UNKNOWN";
  const EnumValue* known = typeNames().find(static_cast<int64_t>(type));
  return known ? known->name : fmt::format("TYPE_{}", static_cast<int>(type));
}

ElementType parseElementType(std::string_view name) {
  const EnumValue* known = typeNames().find(name);
  require(known && known->value != circleUInt4, "'{}' is not a tensor type such as FLOAT32 or INT8", printable(name));
  return static_cast<ElementType>(known->value);
}

int storedBits(ElementType type) { return factsOf(type).bits; }

size_t elementSize(ElementType type) { return (storedBits(type) + 7) / 8; }

bool isInteger(ElementType type) {
  const Family family = factsOf(type).family;
  return family == Family::Signed || family == Family::Unsigned;
}

bool isFloat(ElementType type) { return factsOf(type).family == Family::Float; }

IntegerRange integerRange(ElementType type) {
  if (type == ElementType::Bool) return {0, 1};
  require(isInteger(type), "{} is not an integer type", type);
  const auto [family, bits] = factsOf(type);
  const int64_t signedMax = std::numeric_limits<int64_t>::max() >> (64 - bits);
  if (family == Family::Signed) return {-signedMax - 1, signedMax};
  return {0, bits == 64 ? signedMax : 2 * signedMax + 1};
}

}  // namespace flatlens

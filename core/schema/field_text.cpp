#include "core/schema/field_text.h"

#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace flatlens {
namespace {

std::string scalarText(const Field& field, int64_t bits) {
  if (field.enumType) return field.enumType->nameOf(bits);
  switch (field.scalar) {
    case ScalarType::Bool: return bits != 0 ? "true" : "false";
    case ScalarType::Float32: return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case ScalarType::UInt64: return std::to_string(static_cast<uint64_t>(bits));
    default: return std::to_string(bits);
  }
}

int64_t parseEnumValue(const EnumType& type, std::string_view text) {
  if (const EnumValue* value = type.find(text)) return value->value;
  std::vector<std::string_view> names;
  for (const EnumValue& value : type.values) {
    if (text == std::to_string(value.value)) return value.value;
    names.push_back(value.name);
  }
  fail("'{}' is not one of {}", printable(text), fmt::join(names, ", "));
}

int64_t parseScalarBits(const Field& field, std::string_view text) {
  if (field.enumType) return parseEnumValue(*field.enumType, text);
  if (field.scalar == ScalarType::Bool) {
    const bool set = text == "true" || text == "1";
    require(set || text == "false" || text == "0", "'{}' is neither true nor false", printable(text));
    return set;
  }
  if (field.scalar == ScalarType::Float32) {
    const double value = parseReal(text);
    require(std::isinf(static_cast<float>(value)) == std::isinf(value), "{} is too large for a 32-bit float", text);
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  const int64_t value = parseInteger(text);
  const auto kept = static_cast<int64_t>(loadScalarBits(Bytes::copyOf(&value, sizeof value), 0, field.scalar));
  require(kept == value && (value >= 0 || field.scalar != ScalarType::UInt64), "{} is out of range", value);
  return value;
}

}  // namespace

std::string fieldText(const Record& record, const Field& field) {
  const FieldValue* value = record.stored(field);
  std::vector<std::string> items;
  switch (field.kind) {
    case FieldKind::Scalar: return scalarText(field, record.integer(field.name));
    case FieldKind::String: return std::string(record.text(field.name));
    case FieldKind::ScalarList:
      for (const int64_t bits : record.integers(field.name)) items.push_back(scalarText(field, bits));
      break;
    case FieldKind::StringList:
      if (value)
        for (const Bytes& item : std::get<std::vector<Bytes>>(*value)) items.emplace_back(item.text());
      break;
    default:
      for (const Record& item : record.tables(field.name)) items.push_back(item.type()->name);
  }
  return fmt::format("{}", fmt::join(items, ","));
}

void setFieldFromText(Record& record, const Field& field, std::string_view text) {
  if (field.kind == FieldKind::String) {
    record.setText(field.name, text);
  } else if (field.kind == FieldKind::Scalar) {
    record.setInteger(field.name, parseScalarBits(field, trimmed(text)));
  } else {
    require(field.kind == FieldKind::ScalarList, "{} cannot be given as text", field.name);
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    std::vector<int64_t> values;
    for (const std::string_view item : split(trimmed(text), ','))
      values.push_back(parseScalarBits(field, trimmed(item)));
    record.setIntegers(field.name, values);
  }
}

}  // namespace flatlens

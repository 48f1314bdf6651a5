#include "core/schema/record.h"

#include <algorithm>
#include <bit>

namespace flatlens {

uint64_t loadScalarBits(const Bytes& bytes, uint64_t offset, ScalarType type) {
  switch (type) {
    case ScalarType::Int8: return static_cast<int64_t>(bytes.load<int8_t>(offset));
    case ScalarType::Int16: return static_cast<int64_t>(bytes.load<int16_t>(offset));
    case ScalarType::Int32: return static_cast<int64_t>(bytes.load<int32_t>(offset));
    case ScalarType::UInt16: return bytes.load<uint16_t>(offset);
    case ScalarType::UInt32:
    case ScalarType::Float32: return bytes.load<uint32_t>(offset);
    case ScalarType::Int64:
    case ScalarType::UInt64: return bytes.load<uint64_t>(offset);
    default: return bytes.load<uint8_t>(offset);
  }
}

int64_t Record::integer(std::string_view name) const {
  if (!type_) return 0;
  const Field& field = type_->field(name);
  const FieldValue* value = stored(field);
  return static_cast<int64_t>(value ? std::get<uint64_t>(*value) : field.defaultBits);
}

float Record::real(std::string_view name) const { return std::bit_cast<float>(static_cast<uint32_t>(integer(name))); }

std::string Record::enumName(std::string_view name) const {
  return type_ ? type_->field(name).enumType->nameOf(integer(name)) : std::string();
}

Bytes Record::bytes(std::string_view name) const {
  const FieldValue* value = stored(name);
  return value ? std::get<Bytes>(*value) : Bytes();
}

std::string_view Record::text(std::string_view name) const {
  const FieldValue* value = stored(name);
  return value ? std::get<Bytes>(*value).text() : std::string_view();
}

std::vector<int64_t> Record::integers(std::string_view name) const {
  const Bytes list = bytes(name);
  if (list.empty()) return {};
  const ScalarType scalar = type_->field(name).scalar;
  const size_t size = scalarSize(scalar);
  std::vector<int64_t> values(list.size() / size);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(loadScalarBits(list, i * size, scalar));
  return values;
}

const Record& Record::table(std::string_view name) const {
  static const Record absent;
  const std::vector<Record>& list = tables(name);
  return list.empty() ? absent : list.front();
}

const std::vector<Record>& Record::tables(std::string_view name) const {
  static const std::vector<Record> absent;
  const FieldValue* value = stored(name);
  return value ? std::get<std::vector<Record>>(*value) : absent;
}

Record& Record::setInteger(std::string_view name, int64_t value) {
  store(type_->field(name), static_cast<uint64_t>(value));
  return *this;
}

Record& Record::setReal(std::string_view name, float value) { return setInteger(name, std::bit_cast<uint32_t>(value)); }

Record& Record::setBytes(std::string_view name, Bytes value) {
  store(type_->field(name), std::move(value));
  return *this;
}

Record& Record::setIntegers(std::string_view name, const std::vector<int64_t>& values) {
  static_assert(std::endian::native == std::endian::little, "flatbuffers and tensors are read in place");
  const size_t size = scalarSize(type_->field(name).scalar);
  Bytes list = Bytes::allocate(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(list.writable() + i * size, &values[i], size);
  return setBytes(name, std::move(list));
}

Record& Record::setTable(std::string_view name, Record value) {
  if (!value) {
    take(name);
    return *this;
  }
  std::vector<Record> list;
  list.push_back(std::move(value));
  return setTables(name, std::move(list));
}

Record& Record::setTables(std::string_view name, std::vector<Record> values) {
  store(type_->field(name), std::move(values));
  return *this;
}

const FieldValue* Record::stored(const Field& field) const {
  const auto found = std::ranges::find(entries_, &field, &Entry::field);
  return found == entries_.end() ? nullptr : &found->value;
}

const FieldValue* Record::stored(std::string_view name) const { return type_ ? stored(type_->field(name)) : nullptr; }

void Record::store(const Field& field, FieldValue value) {
  // Tensors and operators are wide tables and come by the thousand, so they skip the first steps of growth.
  constexpr size_t usualFields = 4;
  if (entries_.empty() && type_ && type_->fields.size() > 2 * usualFields) entries_.reserve(usualFields);
  const auto place =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.field->slot >= field.slot; });
  if (place != entries_.end() && place->field == &field)
    place->value = std::move(value);
  else
    entries_.insert(place, {&field, std::move(value)});
}

std::optional<FieldValue> Record::take(std::string_view name) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.field->name == name; });
  if (found == entries_.end()) return std::nullopt;
  std::optional<FieldValue> value = std::move(found->value);
  entries_.erase(found);
  // Reading a model takes every field out of several hundred thousand records, which it then keeps.
  if (entries_.empty()) entries_ = std::vector<Entry>();
  return value;
}

bool Record::operator==(const Record& other) const { return type_ == other.type_ && entries_ == other.entries_; }

}  // namespace flatlens

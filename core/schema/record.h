#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/base/bytes.h"
#include "core/schema/schema.h"

namespace flatlens {

class Record;

/// A scalar's bits (integers sign-extended); a string or a list of scalars as stored; tables; strings.
/// A single table or union member is a list of one.
using FieldValue = std::variant<uint64_t, Bytes, std::vector<Record>, std::vector<Bytes>>;

/// One flatbuffer table as a value. It keeps which fields were stored and their exact bits.
///
/// Getters take a field name of the record's type and give the schema's default for an absent field. A null record
/// (no table at all) gives zero or nothing for every name, which is how LiteRT treats missing options.
class Record {
 public:
  struct Entry {
    const Field* field;
    FieldValue value;
    bool operator==(const Entry&) const = default;
  };

  Record() = default;
  explicit Record(const TableType& type) : type_(&type) {}
  explicit Record(std::string_view typeName) : Record(tableType(typeName)) {}

  explicit operator bool() const { return type_ != nullptr; }
  const TableType* type() const { return type_; }
  bool is(std::string_view typeName) const { return type_ && type_->name == typeName; }
  /// The stored fields, by slot.
  const std::vector<Entry>& entries() const { return entries_; }

  bool has(std::string_view name) const { return stored(name) != nullptr; }
  int64_t integer(std::string_view name) const;
  bool flag(std::string_view name) const { return integer(name) != 0; }
  float real(std::string_view name) const;
  /// An enumeration field by the name of its value, such as "RELU6". Empty for a null record.
  std::string enumName(std::string_view name) const;
  /// A string, or a list of scalars as stored.
  Bytes bytes(std::string_view name) const;
  std::string_view text(std::string_view name) const;
  std::vector<int64_t> integers(std::string_view name) const;
  std::vector<float> reals(std::string_view name) const { return bytes(name).toVector<float>(); }
  /// A table or union member; a null record when absent.
  const Record& table(std::string_view name) const;
  const std::vector<Record>& tables(std::string_view name) const;

  Record& setInteger(std::string_view name, int64_t value);
  Record& setReal(std::string_view name, float value);
  Record& setBytes(std::string_view name, Bytes value);
  Record& setText(std::string_view name, std::string_view value) { return setBytes(name, Bytes::copyOf(value)); }
  Record& setIntegers(std::string_view name, const std::vector<int64_t>& values);
  /// A null record removes the field.
  Record& setTable(std::string_view name, Record value);
  Record& setTables(std::string_view name, std::vector<Record> values);

  const FieldValue* stored(const Field& field) const;
  const FieldValue* stored(std::string_view name) const;
  void store(const Field& field, FieldValue value);
  /// Removes a field, and returns what it held.
  std::optional<FieldValue> take(std::string_view name);

  /// The slot of a field that the file has and the schema lacks, or of a union whose member it lacks.
  std::optional<uint16_t> newerField;

  /// Equal when the same fields are stored with the same bits.
  bool operator==(const Record&) const;

 private:
  const TableType* type_ = nullptr;
  std::vector<Entry> entries_;
};

/// The scalar of that type at `offset`, in the form that FieldValue holds.
uint64_t loadScalarBits(const Bytes& bytes, uint64_t offset, ScalarType type);

}  // namespace flatlens

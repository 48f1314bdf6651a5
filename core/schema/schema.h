#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the .fbs files in declarations/ say, as plain descriptions that live as long as the program.
namespace flatlens {

struct TableType;

enum class ScalarType : uint8_t { Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float32 };

size_t scalarSize(ScalarType type);

struct EnumValue {
  std::string name;
  int64_t value = 0;
  const TableType* table = nullptr;  ///< for the members of a union
};

struct EnumType {
  std::string name;
  std::vector<EnumValue> values;

  const EnumValue* find(int64_t value) const;
  const EnumValue* find(std::string_view valueName) const;
  const EnumValue* find(const TableType& member) const;
  /// The number as text when it has no name.
  std::string nameOf(int64_t value) const;
};

enum class FieldKind : uint8_t { Scalar, String, Table, Union, ScalarList, StringList, TableList };

/// What a field's numbers stand for, when a save has to assign them again.
enum class Referent : uint8_t { None, Tensor, Subgraph };

struct Field {
  std::string name;
  int slot = 0;  ///< a union's tag is in the slot before
  FieldKind kind = FieldKind::Scalar;
  ScalarType scalar = ScalarType::UInt8;
  const EnumType* enumType = nullptr;  ///< the enumeration of a scalar or list, or the members of a union
  const TableType* table = nullptr;
  uint64_t defaultBits = 0;
  size_t alignment = 1;  ///< of a list's first element
  Referent referent = Referent::None;
  bool obsolete = false;
};

struct TableType {
  std::string name;
  std::vector<Field> fields;  ///< by slot, without the tags of unions

  const Field* find(std::string_view fieldName) const;
  /// For names written in the source: an unknown one is a programming error.
  const Field& field(std::string_view fieldName) const;
  int slotCount() const { return fields.empty() ? 0 : fields.back().slot + 1; }
};

/// Tables that the dialects share have plain names ("Conv2DOptions"), others a prefix ("circle.Tensor").
const TableType* findTableType(std::string_view name);
const TableType& tableType(std::string_view name);
const EnumType& enumType(std::string_view name);

}  // namespace flatlens

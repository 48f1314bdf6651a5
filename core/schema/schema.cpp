#include "core/schema/schema.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include <all_bfbs_generated.h>
#include <flatbuffers/reflection_generated.h>

#include "core/base/text.h"

namespace flatlens {
namespace {

ScalarType scalarTypeOf(reflection::BaseType type) {
  switch (type) {
    case reflection::Bool: return ScalarType::Bool;
    case reflection::Byte: return ScalarType::Int8;
    case reflection::Short: return ScalarType::Int16;
    case reflection::UShort: return ScalarType::UInt16;
    case reflection::Int: return ScalarType::Int32;
    case reflection::UInt: return ScalarType::UInt32;
    case reflection::Long: return ScalarType::Int64;
    case reflection::ULong: return ScalarType::UInt64;
    case reflection::Float: return ScalarType::Float32;
    default: return ScalarType::UInt8;
  }
}

std::optional<std::string> attributeOf(const reflection::Field& field, const char* key) {
  const reflection::KeyValue* entry = field.attributes() ? field.attributes()->LookupByKey(key) : nullptr;
  return entry ? std::optional(entry->value()->str()) : std::nullopt;
}

/// Both lists are sorted by name and indexed as in the binary schema.
class Declarations {
 public:
  Declarations() {
    const reflection::Schema& schema = *reflection::GetSchema(DeclarationsBinarySchema::data());
    tables.resize(schema.objects()->size());
    enums.resize(schema.enums()->size());
    for (size_t i = 0; i < tables.size(); ++i) tables[i] = describeTable(*schema.objects()->Get(i));
    for (size_t i = 0; i < enums.size(); ++i) enums[i] = describeEnum(*schema.enums()->Get(i));
  }

  std::vector<TableType> tables;
  std::vector<EnumType> enums;

 private:
  TableType describeTable(const reflection::Object& object) const {
    TableType table{object.name()->str(), {}};
    for (const reflection::Field* field : *object.fields())
      if (field->type()->base_type() != reflection::UType) table.fields.push_back(describeField(*field));
    std::ranges::sort(table.fields, {}, &Field::slot);
    return table;
  }

  Field describeField(const reflection::Field& declared) const {
    const reflection::Type& type = *declared.type();
    const bool list = type.base_type() == reflection::Vector;
    const reflection::BaseType item = list ? type.element() : type.base_type();
    Field field{.name = declared.name()->str(), .slot = declared.id(), .scalar = scalarTypeOf(item)};
    if (item == reflection::Obj) {
      field.kind = list ? FieldKind::TableList : FieldKind::Table;
      field.table = &tables[type.index()];
    } else if (item == reflection::String) {
      field.kind = list ? FieldKind::StringList : FieldKind::String;
    } else {
      field.kind = item == reflection::Union ? FieldKind::Union : list ? FieldKind::ScalarList : FieldKind::Scalar;
      if (type.index() >= 0) field.enumType = &enums[type.index()];
    }
    field.defaultBits = item == reflection::Float ? std::bit_cast<uint32_t>(static_cast<float>(declared.default_real()))
                                                  : declared.default_integer();
    const auto alignment = attributeOf(declared, "force_align");
    field.alignment = alignment ? parseInteger(*alignment) : scalarSize(field.scalar);
    if (const auto referent = attributeOf(declared, "refers_to"))
      field.referent = *referent == "tensor" ? Referent::Tensor : Referent::Subgraph;
    field.obsolete = attributeOf(declared, "obsolete").has_value();
    return field;
  }

  EnumType describeEnum(const reflection::Enum& declared) const {
    EnumType type{declared.name()->str(), {}};
    for (const reflection::EnumVal* value : *declared.values()) {
      const int member = declared.is_union() && value->union_type() ? value->union_type()->index() : -1;
      type.values.push_back({value->name()->str(), value->value(), member >= 0 ? &tables[member] : nullptr});
    }
    return type;
  }
};

const Declarations& declarations() {
  static const Declarations instance;
  return instance;
}

template <typename Item, typename Key, typename Member>
const Item* findBy(const std::vector<Item>& items, const Key& key, Member member) {
  const auto found = std::ranges::find_if(items, [&](const Item& item) { return item.*member == key; });
  return found == items.end() ? nullptr : &*found;
}

template <typename Item>
const Item& declared(const Item* item, std::string_view name) {
  if (!item) throw std::logic_error("not declared in the schema: " + std::string(name));
  return *item;
}

}  // namespace

size_t scalarSize(ScalarType type) {
  switch (type) {
    case ScalarType::Int16:
    case ScalarType::UInt16: return 2;
    case ScalarType::Int32:
    case ScalarType::UInt32:
    case ScalarType::Float32: return 4;
    case ScalarType::Int64:
    case ScalarType::UInt64: return 8;
    default: return 1;
  }
}

const EnumValue* EnumType::find(int64_t value) const { return findBy(values, value, &EnumValue::value); }

const EnumValue* EnumType::find(std::string_view valueName) const {
  return findBy(values, valueName, &EnumValue::name);
}

const EnumValue* EnumType::find(const TableType& member) const { return findBy(values, &member, &EnumValue::table); }

std::string EnumType::nameOf(int64_t value) const {
  const EnumValue* known = find(value);
  return known ? known->name : std::to_string(value);
}

const Field* TableType::find(std::string_view fieldName) const { return findBy(fields, fieldName, &Field::name); }

const Field& TableType::field(std::string_view fieldName) const { return declared(find(fieldName), fieldName); }

const TableType* findTableType(std::string_view name) { return findBy(declarations().tables, name, &TableType::name); }

const TableType& tableType(std::string_view name) { return declared(findTableType(name), name); }

const EnumType& enumType(std::string_view name) {
  return declared(findBy(declarations().enums, name, &EnumType::name), name);
}

}  // namespace flatlens

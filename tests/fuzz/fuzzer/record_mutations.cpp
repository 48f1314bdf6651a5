#include <bit>

#include "core/formats/flatbuffer/records.h"
#include "tests/fuzz/fuzzer/mutations.h"

namespace flatlens::fuzz {
namespace {

int64_t scalarFor(const Field& field, Dice& dice) {
  if (field.scalar == ScalarType::Float32) return std::bit_cast<uint32_t>(dice.real());
  if (field.scalar == ScalarType::Bool) return dice.oneIn(2);
  return field.enumType && !dice.oneIn(6) ? dice.pick(field.enumType->values).value : dice.integer();
}

void mutateScalars(Record& record, const Field& field, Dice& dice) {
  std::vector<int64_t> values = record.integers(field.name);
  if (values.empty() || dice.oneIn(5))
    values.push_back(scalarFor(field, dice));
  else if (dice.oneIn(5))
    values.pop_back();
  else
    dice.pick(values) = scalarFor(field, dice);
  record.setIntegers(field.name, values);
}

void mutateTables(Record& record, const Field& field, Dice& dice) {
  std::vector<Record> tables = record.tables(field.name);
  const bool isList = field.kind == FieldKind::TableList;
  if (tables.empty()) {
    const TableType* type = field.kind == FieldKind::Union ? dice.pick(field.enumType->values).table : field.table;
    if (!type) return;
    mutateRecord(tables.emplace_back(*type), dice);
  } else if (isList && dice.oneIn(10)) {
    tables.push_back(Record(dice.pick(tables)));
  } else if (isList && dice.oneIn(10)) {
    tables.erase(tables.begin() + dice.below(tables.size()));
  } else {
    mutateRecord(dice.pick(tables), dice);
  }
  record.setTables(field.name, std::move(tables));
}

}  // namespace

void mutateRecord(Record& record, Dice& dice) {
  if (!record || record.type()->fields.empty()) return;
  const Field& field =
      record.entries().empty() || dice.oneIn(3) ? dice.pick(record.type()->fields) : *dice.pick(record.entries()).field;
  if (dice.oneIn(16)) return void(record.take(field.name));
  switch (field.kind) {
    case FieldKind::Scalar: record.setInteger(field.name, scalarFor(field, dice)); break;
    case FieldKind::String: record.setText(field.name, dice.scrambled(record.text(field.name))); break;
    case FieldKind::StringList: record.store(field, std::vector{Bytes::copyOf(dice.scrambled(""))}); break;
    case FieldKind::ScalarList: mutateScalars(record, field, dice); break;
    default: mutateTables(record, field, dice);
  }
}

Bytes mutateFlatbuffer(const Bytes& bytes, const TableType& root, const char* identifier, Dice& dice) {
  Record record = parseFlatbuffer(bytes, root).root;
  mutateRecord(record, dice);
  return buildFlatbuffer(record, identifier);
}

}  // namespace flatlens::fuzz

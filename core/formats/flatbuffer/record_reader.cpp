#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/flatbuffer/records.h"

namespace flatlens {
namespace {

// The library's verifier is not used: it tells neither where the damage is nor where the flatbuffer ends, and it
// rejects unions with gaps or unknown members.
class FlatbufferReader {
 public:
  explicit FlatbufferReader(const Bytes& bytes)
      : bytes_(bytes), budget_((bytes.size() + 1024) * limits::flatbufferExpansion) {}

  ParsedFlatbuffer parse(const TableType& rootType) {
    result_.root = readTable(follow(0), rootType);
    return std::move(result_);
  }

 private:
  struct PathStep {
    const Field* field;
    int64_t index = -1;
  };

  struct TablePlace {
    uint64_t table;
    uint64_t vtable;
    int slotCount;
  };

  std::string pathText() const {
    std::string text;
    for (const PathStep& step : path_) {
      text += (text.empty() ? "" : ".") + step.field->name;
      if (step.index >= 0) text += fmt::format("[{}]", step.index);
    }
    return text.empty() ? "the root table" : text;
  }

  [[noreturn]] void failDamaged(std::string_view reason) const { fail("damaged at {}: {}", pathText(), reason); }

  void reach(uint64_t offset, uint64_t size) {
    if (!bytes_.contains(offset, size))
      failDamaged(fmt::format("{} bytes at offset {} lie past the end at {}; the file may be cut short", size, offset,
                              bytes_.size()));
    result_.end = std::max(result_.end, offset + size);
  }

  /// Charges for what reading makes in memory, which a file can multiply by pointing at one table many times.
  void spend(uint64_t bytes) {
    if (bytes > budget_)
      failDamaged(fmt::format("it expands to more than {} times its size", limits::flatbufferExpansion));
    budget_ -= bytes;
  }

  template <typename T>
  T load(uint64_t offset) {
    reach(offset, sizeof(T));
    return bytes_.load<T>(offset);
  }

  uint64_t follow(uint64_t offset) {
    const auto distance = load<uint32_t>(offset);
    if (distance == 0) failDamaged(fmt::format("the offset at {} points at itself", offset));
    return offset + distance;
  }

  /// Where the slot's value is, or 0.
  uint64_t slotPosition(const TablePlace& place, int slot) const {
    const uint16_t offset = slot < place.slotCount ? bytes_.load<uint16_t>(place.vtable + 4 + 2 * slot) : 0;
    return offset == 0 ? 0 : place.table + offset;
  }

  Record readTable(uint64_t at, const TableType& type) {
    if (path_.size() > limits::tableNesting) failDamaged("tables are nested too deeply");
    const int64_t vtable = static_cast<int64_t>(at) - load<int32_t>(at);
    if (vtable < 0) failDamaged(fmt::format("the table at offset {} has its field list before the file's start", at));
    const auto vtableSize = load<uint16_t>(vtable);
    if (vtableSize < 4 || vtableSize % 2 != 0)
      failDamaged(fmt::format("the table at offset {} has a field list of {} bytes", at, vtableSize));
    reach(vtable, vtableSize);
    spend(sizeof(Record) + vtableSize);
    const TablePlace place{at, static_cast<uint64_t>(vtable), vtableSize / 2 - 2};
    // Padding at the table's end belongs to the flatbuffer, though no field reaches it.
    // So does the table that the field list was made for, which follows it, though nothing may point at that any more.
    const uint64_t maker = vtable + vtableSize;
    const bool isThere = maker > at && bytes_.contains(maker, 4) && bytes_.load<int32_t>(maker) == vtableSize;
    const uint64_t tableEnd = (isThere ? maker : at) + bytes_.load<uint16_t>(vtable + 2);
    result_.end = std::max(result_.end, std::min(tableEnd, bytes_.size()));

    Record record(type);
    for (const Field& field : type.fields) {
      if (field.slot >= place.slotCount) break;
      path_.push_back({&field});
      if (field.kind == FieldKind::Union)
        readUnion(place, field, record);
      else if (const uint64_t position = slotPosition(place, field.slot))
        record.store(field, readValue(position, field));
      path_.pop_back();
    }
    for (int slot = type.slotCount(); slot < place.slotCount; ++slot)
      if (slotPosition(place, slot) != 0) noteUnknown(record, slot, fmt::format("field {} of {}", slot, type.name));
    return record;
  }

  void readUnion(const TablePlace& place, const Field& field, Record& record) {
    const uint64_t tagPosition = slotPosition(place, field.slot - 1);
    const uint64_t position = slotPosition(place, field.slot);
    const uint8_t tag = tagPosition != 0 ? load<uint8_t>(tagPosition) : 0;
    if (tag == 0 || position == 0) return;
    if (const EnumValue* member = field.enumType->find(tag))
      record.setTable(field.name, readTable(follow(position), *member->table));
    else
      noteUnknown(record, field.slot, fmt::format("member {} of {}", tag, field.enumType->name));
  }

  void noteUnknown(Record& record, int slot, std::string_view what) {
    record.newerField = slot;
    result_.unknownContent.push_back(fmt::format("{} at {}", what, pathText()));
  }

  FieldValue readValue(uint64_t at, const Field& field) {
    switch (field.kind) {
      case FieldKind::Scalar: reach(at, scalarSize(field.scalar)); return loadScalarBits(bytes_, at, field.scalar);
      case FieldKind::String: return readString(follow(at));
      case FieldKind::ScalarList: return readScalars(follow(at), scalarSize(field.scalar));
      case FieldKind::StringList: return readList<Bytes>(follow(at), [&](uint64_t item) { return readString(item); });
      case FieldKind::TableList:
        return readList<Record>(follow(at), [&](uint64_t item) { return readTable(item, *field.table); });
      default: {
        std::vector<Record> one;
        one.push_back(readTable(follow(at), *field.table));
        return one;
      }
    }
  }

  Bytes readScalars(uint64_t at, size_t itemSize) {
    const uint64_t size = load<uint32_t>(at) * uint64_t{itemSize};
    reach(at + 4, size);
    if (itemSize > 1) spend(size);  // byte lists are weights, which stay slices
    return bytes_.slice(at + 4, size);
  }

  Bytes readString(uint64_t at) {
    Bytes text = readScalars(at, 1);
    spend(text.size());
    reach(at + 4 + text.size(), 1);
    return text;
  }

  template <typename Item, typename ReadItem>
  std::vector<Item> readList(uint64_t at, ReadItem readItem) {
    const uint64_t count = readScalars(at, 4).size() / 4;
    std::vector<Item> items;
    items.reserve(count);
    for (uint64_t i = 0; i < count; ++i) {
      path_.back().index = static_cast<int64_t>(i);
      items.push_back(readItem(follow(at + 4 + 4 * i)));
    }
    return items;
  }

  const Bytes& bytes_;
  uint64_t budget_;
  std::vector<PathStep> path_;
  ParsedFlatbuffer result_;
};

}  // namespace

ParsedFlatbuffer parseFlatbuffer(const Bytes& bytes, const TableType& rootType) {
  return FlatbufferReader(bytes).parse(rootType);
}

}  // namespace flatlens

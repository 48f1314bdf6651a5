#include <map>

#include <flatbuffers/flatbuffers.h>

#include "core/base/error.h"
#include "core/formats/flatbuffer/records.h"

namespace flatlens {
namespace {

class FlatbufferWriter {
 public:
  FlatbufferWriter() { builder_->ForceDefaults(true); }

  Bytes finish(const Record& root, const char* identifier) {
    builder_->Finish(writeTable(root), identifier);
    return {std::shared_ptr<const uint8_t>(builder_, builder_->GetBufferPointer()), builder_->GetSize()};
  }

 private:
  using Offset = flatbuffers::Offset<void>;

  /// The builder asserts when it passes its maximum, so each write asks first.
  void requireRoom(uint64_t bytes) const {
    constexpr uint64_t margin = 4096;
    require(builder_->GetSize() + bytes + margin < FLATBUFFERS_MAX_BUFFER_SIZE,
            "the model does not fit in the 2 GiB that a flatbuffer can hold");
  }

  Offset writeTable(const Record& record) {
    const std::vector<Record::Entry>& entries = record.entries();
    // The builder writes backwards, so this order puts the graph before the weights in the file.
    std::vector<Offset> children(entries.size());
    for (size_t i = entries.size(); i-- > 0;)
      if (entries[i].field->kind != FieldKind::Scalar) children[i] = writeChild(*entries[i].field, entries[i].value);

    requireRoom(0);
    const flatbuffers::uoffset_t start = builder_->StartTable();
    for (const size_t size : {8, 4, 2, 1}) {  // largest first, for the least padding
      for (size_t i = 0; i < entries.size(); ++i) {
        const Field& field = *entries[i].field;
        if (field.kind == FieldKind::Scalar) {
          if (scalarSize(field.scalar) == size) addScalar(field.slot, size, std::get<uint64_t>(entries[i].value));
        } else if (size == 4) {
          builder_->AddOffset(flatbuffers::FieldIndexToOffset(field.slot), children[i]);
        } else if (size == 1 && field.kind == FieldKind::Union) {
          addScalar(field.slot - 1, 1, unionTag(field, record.table(field.name)));
        }
      }
    }
    return {builder_->EndTable(start)};
  }

  static uint64_t unionTag(const Field& field, const Record& member) {
    const EnumValue* tag = field.enumType->find(*member.type());
    require(tag != nullptr, "{} cannot hold {}", field.enumType->name, member.type()->name);
    return tag->value;
  }

  void addScalar(int slot, size_t size, uint64_t bits) {
    const flatbuffers::voffset_t place = flatbuffers::FieldIndexToOffset(slot);
    switch (size) {
      case 1: return builder_->AddElement<uint8_t>(place, bits, 0);
      case 2: return builder_->AddElement<uint16_t>(place, bits, 0);
      case 4: return builder_->AddElement<uint32_t>(place, bits, 0);
      default: return builder_->AddElement<uint64_t>(place, bits, 0);
    }
  }

  Offset writeChild(const Field& field, const FieldValue& value) {
    std::vector<Offset> items;
    switch (field.kind) {
      case FieldKind::String: return writeString(std::get<Bytes>(value));
      case FieldKind::ScalarList: return writeScalars(field, std::get<Bytes>(value));
      case FieldKind::StringList:
        for (const Bytes& text : std::get<std::vector<Bytes>>(value)) items.push_back(writeString(text));
        break;
      case FieldKind::TableList:
        for (const Record& table : std::get<std::vector<Record>>(value)) items.push_back(writeTable(table));
        break;
      default: return writeTable(std::get<std::vector<Record>>(value).front());
    }
    requireRoom(4 * items.size());
    return builder_->CreateVector(items).Union();
  }

  Offset writeString(const Bytes& text) {
    requireRoom(text.size());
    return builder_->CreateString(text.empty() ? "" : text.text().data(), text.size()).Union();
  }

  Offset writeScalars(const Field& field, const Bytes& list) {
    // Bytes that the file stored once for several tables stay stored once.
    const bool shareable = scalarSize(field.scalar) == 1 && !list.empty();
    const std::tuple key(&field, list.data(), list.size());
    if (const auto known = shareable ? written_.find(key) : written_.end(); known != written_.end())
      return known->second;

    requireRoom(list.size());
    builder_->ForceVectorAlignment(list.size(), 1, field.alignment);
    const flatbuffers::Offset<flatbuffers::Vector<uint8_t>> offset = builder_->CreateVector(list.data(), list.size());
    // That was a vector of bytes; its length has to count elements.
    flatbuffers::WriteScalar<uint32_t>(builder_->GetCurrentBufferPointer(), list.size() / scalarSize(field.scalar));
    if (shareable) written_[key] = offset.Union();
    return offset.Union();
  }

  std::shared_ptr<flatbuffers::FlatBufferBuilder> builder_ = std::make_shared<flatbuffers::FlatBufferBuilder>();
  std::map<std::tuple<const Field*, const uint8_t*, size_t>, Offset> written_;
};

}  // namespace

Bytes buildFlatbuffer(const Record& root, const char* identifier) {
  return FlatbufferWriter().finish(root, identifier);
}

}  // namespace flatlens

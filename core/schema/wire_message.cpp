#include "core/schema/wire_message.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include "core/base/error.h"

namespace flatlens {

using google::protobuf::UnknownField;

struct WireMessage::Fields : google::protobuf::UnknownFieldSet {};

WireMessage::WireMessage(std::string_view bytes) {
  const auto fields = std::make_shared<Fields>();
  require(bytes.size() <= INT32_MAX && fields->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "its protocol buffer is damaged");
  fields_ = fields;
}

std::vector<std::string> WireMessage::texts(int field) const {
  std::vector<std::string> values;
  for (int i = 0; i < fields_->field_count(); ++i)
    if (const UnknownField& each = fields_->field(i);
        each.number() == field && each.type() == UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(each.length_delimited());
  return values;
}

std::string WireMessage::text(int field) const {
  const std::vector<std::string> values = texts(field);
  return values.empty() ? "" : values.back();
}

std::vector<uint64_t> WireMessage::numbers(int field, bool isPacked) const {
  std::vector<uint64_t> values;
  for (int i = 0; i < fields_->field_count(); ++i) {
    const UnknownField& each = fields_->field(i);
    if (each.number() == field && each.type() == UnknownField::TYPE_VARINT) values.push_back(each.varint());
    if (each.number() == field && each.type() == UnknownField::TYPE_FIXED32) values.push_back(each.fixed32());
  }
  for (const std::string& packed : isPacked ? texts(field) : std::vector<std::string>()) {
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(packed.data()),
                                                  static_cast<int>(packed.size()));
    for (uint64_t value = 0; stream.ReadVarint64(&value);) values.push_back(value);
  }
  return values;
}

uint64_t WireMessage::number(int field, uint64_t usual) const {
  const std::vector<uint64_t> values = numbers(field);
  return values.empty() ? usual : values.back();
}

std::string WireMessage::withText(int field, std::string_view text) const {
  google::protobuf::UnknownFieldSet changed;
  changed.MergeFrom(*fields_);
  changed.DeleteByNumber(field);
  changed.AddLengthDelimited(field, std::string(text));
  std::string bytes;
  changed.SerializeToString(&bytes);
  return bytes;
}

}  // namespace flatlens

#include "core/formats/flatbuffer/npu_bytecode.h"

#include "core/base/text.h"
#include "core/schema/flexbuffer.h"

namespace flatlens {
namespace {

constexpr std::string_view decimalDigits = "0123456789";

/// The text is "<npu_byte_code>OFFSET,SIZE", padded with letters to a fixed length.
struct BytecodeText {
  std::string_view prefix;
  std::string_view offset;
  std::string_view size;
  std::string_view padding;
};

std::optional<BytecodeText> splitBytecodeText(std::string_view text) {
  const size_t offsetBegin = text.find_first_of(decimalDigits);
  const size_t comma = text.find_first_not_of(decimalDigits, offsetBegin);
  if (comma == std::string_view::npos || text[comma] != ',') return std::nullopt;
  const size_t sizeEnd = std::min(text.find_first_not_of(decimalDigits, comma + 1), text.size());
  if (sizeEnd == comma + 1) return std::nullopt;
  return BytecodeText{text.substr(0, offsetBegin), text.substr(offsetBegin, comma - offsetBegin),
                      text.substr(comma + 1, sizeEnd - comma - 1), text.substr(sizeEnd)};
}

}  // namespace

std::optional<FileRange> dispatchBytecodeRange(const Operator& op) {
  if (op.type() != "CUSTOM:DISPATCH_OP") return std::nullopt;
  const auto root = verifiedFlexRoot(op.customOptions);
  if (!root || !root->IsMap()) return std::nullopt;
  const auto entry = [&](const char* key) { return static_cast<uint64_t>(flexInteger(root->AsMap()[key])); };
  const FileRange range{entry("bytecode_offset"), entry("bytecode_size")};
  return range.offset > 1 && range.size > 0 ? std::optional(range) : std::nullopt;
}

Bytes withDispatchBytecodeOffset(const Bytes& customOptions, uint64_t offset) {
  Bytes patched = Bytes::copyOf(customOptions.text());
  const auto root = verifiedFlexRoot(patched);
  require(root && root->AsMap()["bytecode_offset"].MutateUInt(offset),
          "a DISPATCH_OP has no room for its bytecode's new offset {}", offset);
  return patched;
}

std::optional<FileRange> metadataBytecodeRange(const Bytes& metadata) {
  const std::optional<BytecodeText> text = splitBytecodeText(metadata.text());
  if (!text) return std::nullopt;
  return FileRange{static_cast<uint64_t>(parseInteger(text->offset)), static_cast<uint64_t>(parseInteger(text->size))};
}

Bytes withMetadataBytecodeOffset(const Bytes& metadata, uint64_t offset) {
  const std::optional<BytecodeText> old = splitBytecodeText(metadata.text());
  require(old.has_value(), "the metadata entry {} no longer says where the bytecode is", bytecodeMetadataName);
  std::string text = fmt::format("{}{},{}", old->prefix, offset, old->size);
  require(text.size() <= metadata.size(), "{} has no room for the new offset {}", bytecodeMetadataName, offset);
  text.resize(metadata.size(), old->padding.empty() ? 'c' : old->padding.front());
  return Bytes::copyOf(text);
}

}  // namespace flatlens

#include "core/formats/containers/zip_directory.h"

#include <algorithm>

#include <zlib.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace flatlens {
namespace {

constexpr uint64_t overflow32 = 0xffffffff;
constexpr uint16_t zip64Extra = 1;
constexpr uint16_t paddingExtra = 0xd935;
constexpr uint16_t encryptedFlag = 1;
constexpr uint16_t descriptorFlag = 8;
constexpr uint16_t zip64Version = 45;

/// Positions in a record of the central directory.
enum RecordField : uint8_t {
  VersionAt = 6,
  FlagsAt = 8,
  MethodAt = 10,
  CrcAt = 16,
  StoredSizeAt = 20,
  SizeAt = 24,
  NameSizeAt = 28,
  ExtraSizeAt = 30,
  CommentSizeAt = 32,
  OffsetAt = 42,
  NameAt = 46,
};

std::string littleEndian(uint64_t value, size_t size) { return {reinterpret_cast<const char*>(&value), size}; }

void overwrite(std::string& record, size_t at, uint64_t value, size_t size) {
  record.replace(at, size, littleEndian(value, size));
}

/// Each with its id and length.
std::vector<Bytes> extraFields(const Bytes& extra) {
  std::vector<Bytes> fields;
  for (size_t at = 0; extra.contains(at, 4) && extra.contains(at + 4, extra.load<uint16_t>(at + 2));) {
    fields.push_back(extra.slice(at, 4 + extra.load<uint16_t>(at + 2)));
    at += fields.back().size();
  }
  return fields;
}

std::string extraWithoutLayout(const Bytes& extra) {
  std::string kept;
  for (const Bytes& field : extraFields(extra))
    if (const auto id = field.load<uint16_t>(0); id != 0 && id != zip64Extra && id != paddingExtra)
      kept += field.text();
  return kept;
}

Bytes centralExtra(const Bytes& record) {
  return record.slice(NameAt + record.load<uint16_t>(NameSizeAt), record.load<uint16_t>(ExtraSizeAt));
}

uint32_t checksumOf(const std::vector<Bytes>& pieces) {
  uLong crc = 0;
  for (const Bytes& piece : pieces)
    forEachChunk(piece, [&](std::string_view chunk) {
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
    });
  return crc;
}

ZipEntry readZipEntry(const Bytes& archive, const Bytes& rest) {
  require(rest.text().starts_with("PK\1\2"), "its directory has a broken entry");
  const auto nameSize = rest.load<uint16_t>(NameSizeAt);
  const Bytes record =
      rest.slice(0, NameAt + nameSize + rest.load<uint16_t>(ExtraSizeAt) + rest.load<uint16_t>(CommentSizeAt));
  Bytes wide;
  for (const Bytes& field : extraFields(centralExtra(record)))
    if (field.load<uint16_t>(0) == zip64Extra) wide = field.from(4);
  const auto number = [&](RecordField at) -> uint64_t {
    if (record.load<uint32_t>(at) != overflow32) return record.load<uint32_t>(at);
    const auto value = wide.load<uint64_t>(0);
    wide = wide.from(8);
    return value;
  };
  const uint64_t size = number(SizeAt);
  const uint64_t storedSize = number(StoredSizeAt);
  const Bytes local = archive.from(number(OffsetAt));
  require(local.text().starts_with("PK\3\4"), "its directory points at no entry");
  const uint64_t extraAt = 30 + local.load<uint16_t>(26);
  const Bytes extra = local.slice(extraAt, local.load<uint16_t>(28));
  return {std::string(record.text().substr(NameAt, nameSize)), size, local.slice(extraAt + extra.size(), storedSize),
          record, extra};
}

std::string endRecords(uint64_t count, uint64_t directoryAt, uint64_t directorySize, const Bytes& comment) {
  std::string end;
  if (count >= 0xffff || directoryAt >= overflow32)
    end = "PK\6\6" + littleEndian(44, 8) + littleEndian(zip64Version, 2) + littleEndian(zip64Version, 2) +
          littleEndian(0, 8) + littleEndian(count, 8) + littleEndian(count, 8) + littleEndian(directorySize, 8) +
          littleEndian(directoryAt, 8) + "PK\6\7" + littleEndian(0, 4) + littleEndian(directoryAt + directorySize, 8) +
          littleEndian(1, 4);
  const std::string shortCount = littleEndian(std::min<uint64_t>(count, 0xffff), 2);
  return end + "PK\5\6" + littleEndian(0, 4) + shortCount + shortCount + littleEndian(directorySize, 4) +
         littleEndian(std::min(directoryAt, overflow32), 4) + littleEndian(comment.size(), 2) +
         std::string(comment.text());
}

}  // namespace

bool ZipEntry::isStored() const { return record.load<uint16_t>(MethodAt) == 0; }

bool ZipEntry::isReadable() const {
  return (record.load<uint16_t>(FlagsAt) & encryptedFlag) == 0 &&
         (isStored() || record.load<uint16_t>(MethodAt) == Z_DEFLATED);
}

Bytes ZipEntry::start(size_t count) const {
  if (isStored()) return stored.slice(0, std::min(count, stored.size()));
  Bytes out = Bytes::allocate(std::min({count, size, overflow32}));
  z_stream stream{};
  stream.next_in = const_cast<Bytef*>(stored.data());
  stream.avail_in = std::min(stored.size(), overflow32);
  stream.next_out = out.writable();
  stream.avail_out = out.size();
  require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "out of memory");
  inflate(&stream, Z_SYNC_FLUSH);
  inflateEnd(&stream);
  return out.slice(0, stream.total_out);
}

Bytes ZipEntry::content() const {
  require(isReadable(), "{} is encrypted, or packed by a method other than deflate", printable(name));
  require(isStored() || size <= limits::archiveBytes, "{} unpacks to more than the limit of {}", printable(name),
          byteSizeText(limits::archiveBytes));
  Bytes bytes = start(size);
  // Checking a mapped member would read all of it.
  const bool mapped = isStored() && size > limits::largestFileReadWhole;
  require(bytes.size() == size && (mapped || checksumOf({bytes}) == record.load<uint32_t>(CrcAt)),
          "{} is damaged: its checksum is wrong", printable(name));
  return bytes;
}

bool startsLikeZip(const Bytes& bytes) {
  const std::string_view head = bytes.text().substr(0, 64);
  const std::string_view signature = head.substr(std::min(head.find_first_not_of('\0'), head.size()), 4);
  return signature == "PK\3\4" || signature == "PK\5\6";
}

ZipDirectory readZipDirectory(const Bytes& archive) {
  return within("cannot read the zip archive", [&] {
    const uint64_t searchFrom = archive.size() - std::min<uint64_t>(archive.size(), 22 + 0xffff);
    const size_t found = archive.text().substr(searchFrom).rfind("PK\5\6");
    require(found != std::string_view::npos, "it has no directory; the file may be cut short");
    const uint64_t end = searchFrom + found;
    uint64_t size = archive.load<uint32_t>(end + 12);
    uint64_t offset = archive.load<uint32_t>(end + 16);
    if (end >= 20 && archive.text().substr(end - 20, 4) == "PK\6\7") {
      const Bytes wide = archive.from(archive.load<uint64_t>(end - 12));
      size = wide.load<uint64_t>(40);
      offset = wide.load<uint64_t>(48);
    }
    ZipDirectory directory{.comment = archive.slice(end + 22, archive.load<uint16_t>(end + 20))};
    for (Bytes rest = archive.slice(offset, size); !rest.empty();
         rest = rest.from(directory.entries.back().record.size())) {
      require(directory.entries.size() < limits::bundleMembers, "it has more than the limit of {} members",
              limits::bundleMembers);
      directory.entries.push_back(readZipEntry(archive, rest));
    }
    return directory;
  });
}

std::vector<Bytes> withZipEntryReplaced(const ZipDirectory& directory, size_t index,
                                        const std::vector<Bytes>& content) {
  std::vector<Bytes> pieces;
  std::string central;
  uint64_t position = 0;
  for (const ZipEntry& entry : directory.entries) {
    const auto flags = entry.record.load<uint16_t>(FlagsAt);
    require((flags & encryptedFlag) == 0, "{} is encrypted, so the archive cannot be rewritten", printable(entry.name));
    const bool replaced = &entry == &directory.entries[index];
    const std::vector<Bytes> data = replaced ? content : std::vector{entry.stored};
    uint64_t storedSize = 0;
    for (const Bytes& piece : data) storedSize += piece.size();
    const uint64_t size = replaced ? storedSize : entry.size;
    const bool wide = std::max({size, storedSize, position}) >= overflow32;

    std::string record(entry.record.text().substr(0, NameAt));
    overwrite(record, FlagsAt, flags & ~descriptorFlag, 2);
    if (replaced) overwrite(record, MethodAt, 0, 2);
    if (replaced) overwrite(record, CrcAt, checksumOf(content), 4);
    if (wide) overwrite(record, VersionAt, zip64Version, 2);
    overwrite(record, StoredSizeAt, wide ? overflow32 : storedSize, 4);
    overwrite(record, SizeAt, wide ? overflow32 : size, 4);
    overwrite(record, OffsetAt, wide ? overflow32 : position, 4);

    std::string extra = extraWithoutLayout(centralExtra(entry.record));
    std::string localExtra = extraWithoutLayout(entry.localExtra);
    if (wide) {
      const std::string sizes = littleEndian(size, 8) + littleEndian(storedSize, 8);
      extra += littleEndian(zip64Extra, 2) + littleEndian(24, 2) + sizes + littleEndian(position, 8);
      localExtra += littleEndian(zip64Extra, 2) + littleEndian(16, 2) + sizes;
    }
    if (const uint64_t dataAt = position + 30 + entry.name.size() + localExtra.size();
        (replaced || entry.isStored()) && dataAt % 16 != 0) {
      const uint64_t zeros = (16 - (dataAt + 6) % 16) % 16;
      localExtra +=
          littleEndian(paddingExtra, 2) + littleEndian(2 + zeros, 2) + littleEndian(16, 2) + std::string(zeros, '\0');
    }
    require(std::max(extra.size(), localExtra.size()) <= 0xffff, "the header of {} is too long", printable(entry.name));
    overwrite(record, ExtraSizeAt, extra.size(), 2);
    central.append(record).append(entry.name).append(extra);
    central += entry.record.text().substr(entry.record.size() - entry.record.load<uint16_t>(CommentSizeAt));

    pieces.push_back(Bytes::copyOf("PK\3\4" + record.substr(VersionAt, ExtraSizeAt - VersionAt) +
                                   littleEndian(localExtra.size(), 2) + entry.name + localExtra));
    position += pieces.back().size() + storedSize;
    pieces.insert(pieces.end(), data.begin(), data.end());
  }
  pieces.push_back(
      Bytes::copyOf(central + endRecords(directory.entries.size(), position, central.size(), directory.comment)));
  return pieces;
}

}  // namespace flatlens

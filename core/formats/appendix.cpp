#include "core/formats/appendix.h"

#include <limits>

namespace flatlens {
namespace {

// The records of a zip archive that hold offsets.
constexpr std::string_view endSignature = "PK\5\6";
constexpr uint32_t entrySignature = 0x02014b50;
constexpr uint64_t endRecordSize = 22;
constexpr uint64_t entrySize = 46;
constexpr uint64_t directorySizeInEnd = 12;
constexpr uint64_t directoryOffsetInEnd = 16;
constexpr uint64_t commentSizeInEnd = 20;
constexpr uint64_t headerOffsetInEntry = 42;

struct ZipOffsets {
  uint64_t directory = 0;           ///< where the central directory really is
  std::vector<uint64_t> positions;  ///< of every stored offset; the directory's own is last
};

/// Nothing unless the bytes end in a whole zip archive without 64-bit extensions.
std::optional<ZipOffsets> findZipOffsets(const Bytes& bytes) {
  const uint64_t searchFrom = bytes.size() - std::min<uint64_t>(bytes.size(), endRecordSize + 0xffff);
  const size_t found = bytes.text().substr(searchFrom).rfind(endSignature);
  const uint64_t end = searchFrom + found;
  if (found == std::string_view::npos || !bytes.contains(end, endRecordSize)) return std::nullopt;
  const auto directorySize = bytes.load<uint32_t>(end + directorySizeInEnd);
  if (directorySize > end || !bytes.contains(end + endRecordSize, bytes.load<uint16_t>(end + commentSizeInEnd)))
    return std::nullopt;

  ZipOffsets offsets{.directory = end - directorySize};
  for (uint64_t entry = offsets.directory; entry < end;) {
    if (entry + entrySize > end || bytes.load<uint32_t>(entry) != entrySignature) return std::nullopt;
    offsets.positions.push_back(entry + headerOffsetInEntry);
    const uint64_t nameExtraAndComment =
        bytes.load<uint16_t>(entry + 28) + bytes.load<uint16_t>(entry + 30) + bytes.load<uint16_t>(entry + 32);
    entry += entrySize + nameExtraAndComment;
  }
  offsets.positions.push_back(end + directoryOffsetInEnd);
  return offsets;
}

Bytes withOffsetsMoved(const Bytes& archive, int64_t distance) {
  const std::optional<ZipOffsets> offsets = findZipOffsets(archive);
  require(offsets.has_value(), "the packed files are not a zip archive");
  Bytes moved = Bytes::copyOf(archive.text());
  for (const uint64_t position : offsets->positions) {
    const int64_t offset = archive.load<uint32_t>(position) + distance;
    require(offset < std::numeric_limits<uint32_t>::max(), "packed files cannot follow more than 4 GiB of model");
    std::memcpy(moved.writable() + position, &offset, sizeof(uint32_t));
  }
  return moved;
}

Bytes zeroBytes(size_t count) { return Bytes::copyOf(std::string(count, '\0')); }

}  // namespace

Bytes AppendixReader::claim(uint64_t offset, uint64_t size) {
  require(file_.contains(offset, size), "{} bytes at offset {} lie past the end at {}; the file may be cut short", size,
          offset, file_.size());
  claimed_.emplace_back(offset, offset + size);
  return file_.slice(offset, size);
}

void AppendixReader::findArchive(Appendix& appendix) {
  const std::optional<ZipOffsets> offsets = findZipOffsets(file_);
  if (!offsets) return;
  uint64_t firstOffset = std::numeric_limits<uint64_t>::max();
  for (const uint64_t position : offsets->positions)
    firstOffset = std::min<uint64_t>(firstOffset, file_.load<uint32_t>(position));
  const uint64_t directoryOffset = file_.load<uint32_t>(offsets->positions.back());
  if (directoryOffset > offsets->directory) return;
  const uint64_t origin = offsets->directory - directoryOffset;
  const uint64_t begin = origin + firstOffset;
  // A zip inside a buffer is that buffer's content.
  if (begin < start_ || std::ranges::any_of(claimed_, [&](const auto& range) { return range.second > begin; })) return;
  appendix.archive = withOffsetsMoved(claim(begin, file_.size() - begin), -static_cast<int64_t>(firstOffset));
  appendix.archiveIsRelative = origin != 0;
}

void AppendixReader::finish(Appendix& appendix) {
  findArchive(appendix);
  claimed_.emplace_back(file_.size(), file_.size());
  std::ranges::sort(claimed_);
  uint64_t position = start_;
  for (const auto& [begin, end] : claimed_) {
    if (begin > position) {
      const Bytes gap = file_.slice(position, begin - position);
      const bool padding = gap.text().find_first_not_of('\0') == std::string_view::npos;
      if (!padding) appendix.unclaimed.push_back(gap);
    }
    position = std::max(position, end);
  }
}

void AppendixWriter::append(const Bytes& bytes) {
  pieces_.push_back(bytes);
  end_ += bytes.size();
}

uint64_t AppendixWriter::place(const Bytes& bytes, uint64_t alignment) {
  const auto [entry, isNew] = placed_.try_emplace({bytes.data(), bytes.size()});
  if (isNew) {
    append(zeroBytes((alignment - end_ % alignment) % alignment));
    entry->second = end_;
    append(bytes);
  }
  return entry->second;
}

std::vector<Bytes> AppendixWriter::finish(const Appendix& appendix) {
  // XNNPACK reads 16 bytes past the last buffer. More zeros before unclaimed bytes would pile up with each save.
  size_t missing = empty() ? 0 : 16;
  for (const Bytes& bytes : appendix.unclaimed) missing -= std::min(missing, bytes.size());
  append(zeroBytes(missing));
  for (const Bytes& bytes : appendix.unclaimed) append(bytes);
  if (!appendix.archive.empty())
    append(appendix.archiveIsRelative ? appendix.archive
                                      : withOffsetsMoved(appendix.archive, static_cast<int64_t>(end_)));
  return std::move(pieces_);
}

}  // namespace flatlens

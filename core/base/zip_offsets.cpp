#include "core/base/zip_offsets.h"

#include "core/base/error.h"

namespace flatlens {
namespace {

constexpr uint32_t overflowed = 0xffffffff;

bool hasSignature(const Bytes& bytes, uint64_t at, std::string_view signature) {
  return bytes.contains(at, 4) && bytes.text().substr(at, 4) == signature;
}

uint64_t offsetAt(const Bytes& bytes, uint64_t position, size_t width) {
  return width == 4 ? bytes.load<uint32_t>(position) : bytes.load<uint64_t>(position);
}

/// An offset that overflows lies in the entry's ZIP64 field, after the sizes that do.
std::pair<uint64_t, size_t> headerOffsetOf(const Bytes& bytes, uint64_t entry) {
  if (bytes.load<uint32_t>(entry + 42) != overflowed) return {entry + 42, 4};
  uint64_t field = entry + 46 + bytes.load<uint16_t>(entry + 28);
  const uint64_t end = field + bytes.load<uint16_t>(entry + 30);
  while (field < end && bytes.load<uint16_t>(field) != 1) field += 4 + bytes.load<uint16_t>(field + 2);
  require(field < end, "an entry has no offset");
  for (const int sizeAt : {20, 24}) field += bytes.load<uint32_t>(entry + sizeAt) == overflowed ? 8 : 0;
  return {field + 4, 8};
}

ZipPlace placeEndingAt(const Bytes& bytes, uint64_t endRecord) {
  ZipPlace place{.end = endRecord + 22 + bytes.load<uint16_t>(endRecord + 20)};
  const bool isWide = hasSignature(bytes, endRecord - 20, "PK\6\7") && hasSignature(bytes, endRecord - 76, "PK\6\6");
  const uint64_t directoryEnd = isWide ? endRecord - 76 : endRecord;
  const uint64_t size = isWide ? bytes.load<uint64_t>(directoryEnd + 40) : bytes.load<uint32_t>(endRecord + 12);
  if (isWide) place.offsets = {{directoryEnd + 48, 8}, {endRecord - 12, 8}};
  if (!isWide || bytes.load<uint32_t>(endRecord + 16) != overflowed) place.offsets.emplace_back(endRecord + 16, 4);
  uint64_t first = offsetAt(bytes, place.offsets[0].first, place.offsets[0].second);
  require(place.end <= bytes.size() && size <= directoryEnd && first <= directoryEnd - size, "it is not whole");
  place.origin = directoryEnd - size - first;
  for (uint64_t entry = directoryEnd - size; entry < directoryEnd; ++place.entries) {
    require(hasSignature(bytes, entry, "PK\1\2"), "an entry is broken");
    const auto [position, width] = place.offsets.emplace_back(headerOffsetOf(bytes, entry));
    first = std::min(first, offsetAt(bytes, position, width));
    entry +=
        46 + bytes.load<uint16_t>(entry + 28) + bytes.load<uint16_t>(entry + 30) + bytes.load<uint16_t>(entry + 32);
  }
  place.begin = place.origin + first;
  return place;
}

}  // namespace

std::optional<ZipPlace> findZip(const Bytes& bytes) {
  const uint64_t searchFrom = bytes.size() - std::min<uint64_t>(bytes.size(), 22 + 0xffff);
  const size_t found = bytes.text().substr(searchFrom).rfind("PK\5\6");
  try {
    return found == std::string_view::npos ? std::nullopt : std::optional(placeEndingAt(bytes, searchFrom + found));
  } catch (const Error&) {
    return std::nullopt;
  }
}

Bytes zipMovedTo(const Bytes& bytes, const ZipPlace& place, uint64_t position) {
  Bytes moved = Bytes::copyOf(bytes.text().substr(place.begin));
  for (const auto& [at, width] : place.offsets) {
    const uint64_t offset = offsetAt(bytes, at, width) + place.origin - place.begin + position;
    require(width == 8 || offset < overflowed, "packed files cannot follow more than 4 GiB of model");
    std::memcpy(moved.writable() + (at - place.begin), &offset, width);
  }
  return moved;
}

}  // namespace flatlens

#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.h"

// A zip archive used in place. libzip tells no offsets and aligns nothing, and mapped models need both.
namespace flatlens {

struct ZipEntry {
  std::string name;
  uint64_t size = 0;  ///< unpacked
  Bytes stored;
  Bytes record;  ///< of the central directory
  Bytes localExtra;

  bool isStored() const;
  bool isReadable() const;
  /// At most the first `count` bytes, unchecked.
  Bytes start(size_t count) const;
  /// A slice of the archive unless it is deflated.
  Bytes content() const;
};

struct ZipDirectory {
  std::vector<ZipEntry> entries;
  Bytes comment;
};

/// MediaPipe puts zeros before the first entry.
bool startsLikeZip(const Bytes& bytes);
ZipDirectory readZipDirectory(const Bytes& archive);

/// The archive as consecutive pieces, with new content for one entry. Stored data starts on 16 bytes.
std::vector<Bytes> withZipEntryReplaced(const ZipDirectory& directory, size_t index, const std::vector<Bytes>& content);

}  // namespace flatlens

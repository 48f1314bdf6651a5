#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.h"

namespace flatlens {

struct ZipMember {
  std::string name;
  Bytes content;
};

/// Every file in the archive, in order. Their total size is held to `limits::archiveBytes`.
std::vector<ZipMember> readZip(const Bytes& archive);

/// Members are stored, not deflated, with a fixed date, so equal members give equal bytes.
Bytes writeZip(const std::vector<ZipMember>& members);

class ZipArchive;

/// A member that is read when it is asked for, so that damage to it harms no other.
struct ZipEntry {
  std::string name;
  uint64_t size = 0;  ///< unpacked
  bool isStored = false;
  std::shared_ptr<ZipArchive> archive;
  uint64_t index = 0;

  /// At most the first `count` bytes, unchecked. Both give a slice of the archive for a stored member.
  Bytes start(uint64_t count) const;
  Bytes content() const;
};

std::vector<ZipEntry> listZip(const Bytes& archive);

/// MediaPipe puts zeros before the first entry.
bool startsLikeZip(const Bytes& bytes);

/// The archive as consecutive pieces, with new content for one entry. Stored data starts on 16 bytes.
std::vector<Bytes> withZipEntryReplaced(const Bytes& archive, uint64_t index, const std::vector<Bytes>& content);

}  // namespace flatlens

#pragma once

#include <ctime>
#include <map>
#include <vector>

#include <zip.h>

#include "core/base/bytes.h"

namespace flatlens {

/// What libzip takes for a file. Data that it only passes on stays a slice of where it came from.
class ZipTape {
 public:
  /// Tapes that feed one archive share `lastRead`. The first byte that is written gets the offset `writeAt`.
  ZipTape(const std::vector<Bytes>& content, Bytes& lastRead, uint64_t writeAt = 0, time_t modified = 0);

  /// The caller frees it, before the tape goes.
  zip_source_t* newSource();
  std::vector<Bytes> written() const;
  uint64_t size() const { return size_; }

 private:
  zip_int64_t serve(void* data, uint64_t size, zip_source_cmd_t command);
  zip_int64_t read(void* data, uint64_t size);
  void write(std::string_view data);

  std::map<uint64_t, Bytes> content_, written_;  ///< by position
  Bytes& lastRead_;                              ///< from the start of that read to the end of its piece
  Bytes run_;                                    ///< what the last piece that is a slice may grow to
  uint64_t size_ = 0, readAt_ = 0, writeAt_, writeEnd_, runAt_ = 0;
  time_t modified_;
  zip_error_t error_{};
};

}  // namespace flatlens

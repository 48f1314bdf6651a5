#pragma once

#include "core/base/files.h"

namespace flatlens {

/// A file that is read a piece at a time, from any thread. While it lives, nothing is written over the file.
class FileWindow {
 public:
  explicit FileWindow(const std::string& path);
  FileWindow(const FileWindow&) = delete;
  ~FileWindow();

  uint64_t size() const { return size_; }
  /// Fewer bytes at the end of the file. Fails when it has become shorter.
  Bytes read(uint64_t offset, uint64_t count) const;

 private:
  std::string path_;
  InputFiles guard_;
  int descriptor_;
  uint64_t size_ = 0;
};

}  // namespace flatlens

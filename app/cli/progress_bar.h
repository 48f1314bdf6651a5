#pragma once

#include <cstddef>

#include "app/cli/status_line.h"

namespace flatlens::cli {

/// How many files of a batch are done.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total) : total_(total) { show(0); }

  void show(size_t done);
  /// Call it before printing anything else.
  void clear() { line_.clear(); }

 private:
  size_t total_;
  StatusLine line_;
};

}  // namespace flatlens::cli

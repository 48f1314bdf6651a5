#pragma once

#include <string>

#include "core/base/progress.h"

namespace flatlens::cli {

/// A line on standard error that is written over, if that is a terminal. It is wiped at the end.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  /// A percentage, once the work has taken a while.
  Progress progress(const std::string& title);
  /// A bar of how many files of a batch are done.
  void showFilesDone(size_t done, size_t total);
  /// Call it before printing anything else.
  void clear();

 private:
  void show(const std::string& text);

  std::string shown_;
};

}  // namespace flatlens::cli

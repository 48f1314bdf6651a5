#pragma once

#include <cstddef>

namespace flatlens::cli {

/// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(size_t done);
  /// Call it before printing anything else.
  void clear();

 private:
  size_t total_;
  bool isOnTerminal_;
  bool isShown_ = false;
};

}  // namespace flatlens::cli

#pragma once

#include <cstdio>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace flatlens::cli {

/// A line on standard error that is written over, if that is a terminal. It is wiped at the end.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(std::string_view text) {
    if (!isOnTerminal_) return;
    std::fflush(stdout);
    fmt::print(stderr, "\r{}", text);
    isShown_ = true;
  }

  void clear() {
    if (std::exchange(isShown_, false)) std::fputs("\r\x1b[K", stderr);
  }

 private:
  bool isOnTerminal_ = isatty(STDERR_FILENO) != 0;
  bool isShown_ = false;
};

}  // namespace flatlens::cli

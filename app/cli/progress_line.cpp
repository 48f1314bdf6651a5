#include "app/cli/progress_line.h"

#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace flatlens::cli {

ProgressLine::~ProgressLine() {
  if (percent_ >= 0) std::fputs("\r\x1b[K", stderr);
}

Progress ProgressLine::progress() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return {.listener = [this](double fraction) {
    const int percent = static_cast<int>(100 * fraction);
    if (std::chrono::steady_clock::now() - start_ < std::chrono::milliseconds(300)) return;
    if (std::exchange(percent_, percent) != percent) fmt::print(stderr, "\r{} {:3}%", title_, percent);
  }};
}

}  // namespace flatlens::cli

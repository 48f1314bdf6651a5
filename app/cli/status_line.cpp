#include "app/cli/status_line.h"

#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "core/base/system.h"

namespace flatlens::cli {

Progress StatusLine::progress(const std::string& title) {
  return {.listener = [this, title, start = std::chrono::steady_clock::now()](double fraction) {
    if (std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(300))
      show(fmt::format("{} {:3}%", title, static_cast<int>(100 * fraction)));
  }};
}

void StatusLine::showFilesDone(size_t done, size_t total) {
  constexpr size_t width = 30;
  if (total > 1) show(fmt::format("[{:<{}}] {}/{} files", std::string(done * width / total, '#'), width, done, total));
}

void StatusLine::show(const std::string& text) {
  static const bool isOnTerminal = os::isTerminal(stderr);
  if (!isOnTerminal || std::exchange(shown_, text) == text) return;
  std::fflush(stdout);
  fmt::print(stderr, "\r{}", text);
}

void StatusLine::clear() {
  if (!std::exchange(shown_, {}).empty()) std::fputs("\r\x1b[K", stderr);
}

}  // namespace flatlens::cli

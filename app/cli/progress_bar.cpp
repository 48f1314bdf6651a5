#include "app/cli/progress_bar.h"

#include <unistd.h>

namespace flatlens::cli {

ProgressBar::ProgressBar(size_t total) : total_(total), isOnTerminal_(isatty(STDERR_FILENO) != 0 && total > 1) {
  show(0);
}

void ProgressBar::show(size_t done) {
  constexpr size_t width = 30;
  if (!isOnTerminal_) return;
  std::fflush(stdout);
  fmt::print(stderr, "\r[{:<{}}] {}/{} files", std::string(done * width / total_, '#'), width, done, total_);
  isShown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(isShown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace flatlens::cli

#include "app/cli/progress_bar.h"

namespace flatlens::cli {

void ProgressBar::show(size_t done) {
  constexpr size_t width = 30;
  if (total_ <= 1) return;
  line_.show(fmt::format("[{:<{}}] {}/{} files", std::string(done * width / total_, '#'), width, done, total_));
}

}  // namespace flatlens::cli

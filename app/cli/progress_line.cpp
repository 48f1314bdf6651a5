#include "app/cli/progress_line.h"

#include <utility>

#include <fmt/format.h>

namespace flatlens::cli {

Progress ProgressLine::progress() {
  return {.listener = [this](double fraction) {
    const int percent = static_cast<int>(100 * fraction);
    if (std::chrono::steady_clock::now() - start_ < std::chrono::milliseconds(300)) return;
    if (std::exchange(percent_, percent) != percent) line_.show(fmt::format("{} {:3}%", title_, percent));
  }};
}

}  // namespace flatlens::cli

#pragma once

#include <chrono>
#include <string>

#include "app/cli/status_line.h"
#include "core/base/progress.h"

namespace flatlens::cli {

/// A percentage, once the work has taken a while.
class ProgressLine {
 public:
  explicit ProgressLine(std::string title) : title_(std::move(title)) {}

  Progress progress();

 private:
  std::string title_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int percent_ = -1;
  StatusLine line_;
};

}  // namespace flatlens::cli

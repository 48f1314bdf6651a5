#pragma once

#include <chrono>
#include <string>

#include "core/base/progress.h"

namespace flatlens::cli {

/// A percentage on standard error, if that is a terminal and the work takes a while. It is wiped at the end.
class ProgressLine {
 public:
  explicit ProgressLine(std::string title) : title_(std::move(title)) {}
  ~ProgressLine();

  Progress progress();

 private:
  std::string title_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int percent_ = -1;
};

}  // namespace flatlens::cli

#pragma once

#include <chrono>
#include <span>
#include <string>

#include "core/base/progress.h"

namespace flatlens {

std::string besideThisProgram(const std::string& name);

/// A program that answers requests on its standard streams. It is killed with this object.
class ChildProcess {
 public:
  /// A name without a folder is looked for beside this program. If it cannot start, each exchange fails.
  explicit ChildProcess(std::string program);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Sends the request and fills the answer. False if the program has ended, or takes longer than that.
  bool exchange(std::string_view request, std::span<std::byte> answer, std::chrono::nanoseconds patience,
                const Progress& progress);

 private:
  int process_ = 0;
  int socket_ = -1;
};

}  // namespace flatlens

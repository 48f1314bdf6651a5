#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/posix/child_process.h"
#include "core/tools/layout/layout.h"

namespace flatlens::layout {

/// Has pieces laid out by worker processes, which it starts when needed and ends with itself.
class DotClient {
 public:
  DotClient(const Settings& settings, const Progress& progress) : settings_(settings), progress_(progress) {}
  DotClient(const DotClient&) = delete;

  /// The answer to a request as piece.h describes it; nothing when the worker crashed, hung or is missing.
  std::optional<std::vector<int32_t>> ask(const std::string& request, size_t vertexCount);

 private:
  void stopWorker();

  const Settings& settings_;
  const Progress& progress_;
  std::optional<ChildProcess> worker_;
  int piecesServed_ = 0;
  int failuresInARow_ = 0;
  std::vector<std::string> failedRequests_;
};

}  // namespace flatlens::layout

#include "core/tools/layout/dot_client.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "core/tools/layout/piece.h"

namespace flatlens::layout {

class PieceCache {
 public:
  std::optional<std::vector<int32_t>> find(const std::string& request) {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(request);
    return found == answers_.end() ? std::nullopt : std::optional(found->second);
  }

  void add(const std::string& request, const std::vector<int32_t>& answer) {
    constexpr size_t mostBytes = size_t{32} << 20;
    const std::lock_guard lock(mutex_);
    bytes_ += request.size();
    if (bytes_ > mostBytes) {
      answers_.clear();
      bytes_ = request.size();
    }
    answers_.emplace(request, answer);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::vector<int32_t>> answers_;
  size_t bytes_ = 0;
};

std::shared_ptr<PieceCache> makePieceCache() { return std::make_shared<PieceCache>(); }

std::optional<std::vector<int32_t>> DotClient::ask(const std::string& request, size_t vertexCount) {
  // By then the fault is the worker's and not a piece's, and each further try may cost a whole deadline.
  constexpr int mostFailuresInARow = 3;
  if (auto known = settings_.cache->find(request)) return known;
  if (failuresInARow_ >= mostFailuresInARow || std::ranges::count(failedRequests_, request) > 0) return std::nullopt;
  if (piecesServed_ == piecesPerWorker) stopWorker();
  std::vector<int32_t> answer(vertexCount);
  if (!worker_) worker_.emplace(settings_.worker.empty() ? "flatlens-layout" : settings_.worker);
  if (!worker_->exchange(request, std::as_writable_bytes(std::span(answer)), settings_.pieceDeadline, progress_)) {
    stopWorker();
    ++failuresInARow_;
    failedRequests_.push_back(request);
    return std::nullopt;
  }
  ++piecesServed_;
  failuresInARow_ = 0;
  settings_.cache->add(request, answer);
  return answer;
}

void DotClient::stopWorker() {
  worker_.reset();
  piecesServed_ = 0;
}

}  // namespace flatlens::layout

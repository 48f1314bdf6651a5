#include "core/tools/layout/dot_client.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <unordered_map>

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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
  if ((process_ == 0 && !startWorker()) || !exchange(request, std::as_writable_bytes(std::span(answer)))) {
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

// QProcess would fork, which copies the page tables of a process that may hold a huge model, for every worker.
bool DotClient::startWorker() {
  std::error_code unreadable;
  std::string program = settings_.worker;
  if (program.empty())
    program = std::filesystem::read_symlink("/proc/self/exe", unreadable).parent_path() / "flatlens-layout";
  std::array<int, 2> ends{};
  if (unreadable || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<char*, 2> arguments{program.data(), nullptr};
  if (posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ) != 0) process_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  return process_ != 0;
}

void DotClient::stopWorker() {
  if (socket_ >= 0) close(std::exchange(socket_, -1));
  if (process_ != 0) {
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }
  piecesServed_ = 0;
}

bool DotClient::exchange(std::string_view request, std::span<std::byte> answer) {
  constexpr int millisecondsBetweenChecks = 10;
  const auto deadline = std::chrono::steady_clock::now() + settings_.pieceDeadline;
  while (!answer.empty()) {
    progress_.throwIfCancelled();
    if (std::chrono::steady_clock::now() > deadline) return false;
    const bool sending = !request.empty();
    pollfd watch{.fd = socket_, .events = static_cast<short>(sending ? POLLOUT : POLLIN)};
    if (poll(&watch, 1, millisecondsBetweenChecks) <= 0) continue;
    const ssize_t moved = sending ? send(socket_, request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL)
                                  : recv(socket_, answer.data(), answer.size(), MSG_DONTWAIT);
    if (moved <= 0) return false;
    if (sending)
      request.remove_prefix(moved);
    else
      answer = answer.subspan(moved);
  }
  return true;
}

}  // namespace flatlens::layout

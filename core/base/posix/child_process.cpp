#include "core/base/posix/child_process.h"

#include <array>
#include <csignal>
#include <filesystem>

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace flatlens {

std::string besideThisProgram(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

// QProcess would fork, which copies the page tables of a process that may hold a huge model.
ChildProcess::ChildProcess(std::string program) {
  if (program.find('/') == std::string::npos) program = besideThisProgram(program);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<char*, 2> arguments{program.data(), nullptr};
  if (posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ) != 0) process_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
}

ChildProcess::~ChildProcess() {
  if (socket_ >= 0) close(socket_);
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool ChildProcess::exchange(std::string_view request, std::span<std::byte> answer, std::chrono::nanoseconds patience,
                            const Progress& progress) {
  if (process_ == 0) return false;
  constexpr int millisecondsBetweenChecks = 10;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!answer.empty()) {
    progress.throwIfCancelled();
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

}  // namespace flatlens

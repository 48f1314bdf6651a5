#pragma once

#include "core/kernels/simd/instruction_sets.h"

namespace flatlens::fast {

/// Hands a thread the tasks of its own share in order, and then those that others have not begun. So a core that is
/// slower, or busy with another program, holds up no more than its last task.
class Tasks {
 public:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  Tasks(std::span<Share> shares, int64_t own) : shares_(shares), own_(own) {}

  bool take(int64_t& task) {
    for (; passed_ < shares_.size(); ++passed_) {
      Share& share = shares_[(own_ + passed_) % shares_.size()];
      task = share.next.fetch_add(1, std::memory_order_relaxed);
      if (task < share.end) return true;
    }
    return false;
  }

 private:
  std::span<Share> shares_;
  size_t own_, passed_ = 0;
};

/// Like `spread`, for tasks of a microsecond or more. Each thread's `work` takes them from a `Tasks`.
template <typename Work>
void spreadTasks(ThreadPool& threads, int64_t count, int64_t steps, const Work& work) {
  const int64_t sharers = std::min<int64_t>(threads.threadCount(), count);
  std::vector<Tasks::Share> shares(sharers);
  for (int64_t i = 0; i < sharers; ++i) {
    shares[i].next.store(count * i / sharers, std::memory_order_relaxed);
    shares[i].end = count * (i + 1) / sharers;
  }
  spread(threads, sharers, steps, [&](int64_t own, int64_t /*end*/) { work(Tasks(shares, own)); });
}

}  // namespace flatlens::fast

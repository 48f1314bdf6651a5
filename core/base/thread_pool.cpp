#include "core/base/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

namespace flatlens {

/// Waking a thread takes longer than many a layer does, so it watches for a moment before it sleeps.
static void awaitChange(const std::atomic<int>& value, int seen) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (value == seen && std::chrono::steady_clock::now() < end) {
  }
  value.wait(seen);
}

ThreadPool::ThreadPool(int threadCount) {
  try {
    for (; threadCount_ < threadCount; ++threadCount_)
      workers_.emplace_back([this, share = threadCount_] { serve(share); });
  } catch (const std::system_error&) {
    // The system has no more threads to give. No result depends on their number.
    return;
  }
}

ThreadPool::~ThreadPool() {
  work_ = nullptr;
  ++generation_;
  generation_.notify_all();
}

void ThreadPool::forRanges(int64_t count, const RangeWork& work) {
  if (count <= 0) return;
  if (threadCount_ == 1 || count == 1) return work(0, count);
  work_ = &work;
  count_ = count;
  busy_ = threadCount_ - 1;
  ++generation_;
  generation_.notify_all();
  runShare(0);
  while (const int busy = busy_) awaitChange(busy_, busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int share) {
  for (int seen = 0;; ++seen) {
    awaitChange(generation_, seen);
    if (work_ == nullptr) return;
    runShare(share);
    if (--busy_ == 0) busy_.notify_one();
  }
}

void ThreadPool::runShare(int share) {
  const int64_t begin = count_ * share / threadCount_;
  const int64_t end = count_ * (share + 1) / threadCount_;
  try {
    if (begin < end) (*work_)(begin, end);
  } catch (...) {
    const std::lock_guard lock(failureMutex_);
    failure_ = std::current_exception();
  }
}

}  // namespace flatlens

#include "core/base/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

#include <pthread.h>

namespace flatlens {

/// Waking a thread takes longer than many a layer does, so it watches for a moment before it sleeps.
void ThreadPool::awaitChange(const std::atomic<int>& value, int seen) {
  constexpr int looksPerClock = 256;
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  do {
    for (int look = 0; look < looksPerClock; ++look)
      if (value != seen) return;
  } while (std::chrono::steady_clock::now() < end);
  std::unique_lock lock(sleeping_);
  ++sleepers_;
  changed_.wait(lock, [&] { return value != seen; });
  --sleepers_;
}

void ThreadPool::announceChange() {
  if (sleepers_ == 0) return;
  const std::scoped_lock lock(sleeping_);
  changed_.notify_all();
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
  announceChange();
}

void ThreadPool::forRanges(int64_t count, const RangeWork& work) {
  if (count <= 0) return;
  if (threadCount_ == 1 || count == 1) return work(0, count);
  work_ = &work;
  count_ = count;
  const int allFinished = ++generation_ * (threadCount_ - 1);
  announceChange();
  runShare(0);
  for (int finished = finished_; finished != allFinished; finished = finished_) awaitChange(finished_, finished);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(int share) {
  for (int seen = 0;; ++seen) {
    awaitChange(generation_, seen);
    if (work_ == nullptr) return;
    runShare(share);
    if (++finished_ == (seen + 1) * (threadCount_ - 1)) announceChange();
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

// MinGW frees a thread_local before it destroys it.
Bytes& scratchOfThread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* bytes) { delete static_cast<Bytes*>(bytes); });
    return made;
  }();
  if (!pthread_getspecific(key)) pthread_setspecific(key, new Bytes);
  return *static_cast<Bytes*>(pthread_getspecific(key));
}

}  // namespace flatlens

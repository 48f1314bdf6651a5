#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/bytes.h"

namespace flatlens {

/// Spreads one loop at a time over a fixed set of threads, the caller's among them.
class ThreadPool {
 public:
  using RangeWork = std::function<void(int64_t begin, int64_t end)>;

  explicit ThreadPool(int threadCount);
  ~ThreadPool();

  int threadCount() const { return threadCount_; }

  /// Calls `work` on disjoint ranges that cover [0, count), and returns when all are done.
  void forRanges(int64_t count, const RangeWork& work);

 private:
  void awaitChange(const std::atomic<int>& value, int seen);
  void announceChange();
  void serve(int share);
  void runShare(int share);

  int threadCount_ = 1;
  // What the caller writes and what the others write are in cache lines of their own.
  alignas(64) std::atomic<int> generation_ = 0;
  const RangeWork* work_ = nullptr;
  int64_t count_ = 0;
  alignas(64) std::atomic<int> finished_ = 0;  ///< shares of the other threads, over all loops
  alignas(64) std::atomic<int> sleepers_ = 0;
  // With MinGW, waiting on the atomics themselves can miss a change.
  std::mutex sleeping_;
  std::condition_variable changed_;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

/// A block for the calling thread's kernel at hand, which the thread keeps for the next.
Bytes& scratchOfThread();

}  // namespace flatlens

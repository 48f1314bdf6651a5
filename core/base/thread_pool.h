#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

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
  void serve(int share);
  void runShare(int share);

  int threadCount_ = 1;
  const RangeWork* work_ = nullptr;
  int64_t count_ = 0;
  std::atomic<int> generation_ = 0;
  std::atomic<int> busy_ = 0;
  std::mutex failureMutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

}  // namespace flatlens

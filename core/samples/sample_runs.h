#pragma once

#include "core/base/progress.h"
#include "core/runtime/machine.h"
#include "core/samples/sample_set.h"

namespace flatlens {

struct SampleFailures {
  struct Failure {
    int64_t sample;
    std::string message;  ///< starts with its name
  };

  int64_t count = 0;
  std::vector<Failure> first;  ///< at most a hundred
};

/// What to do with a sample's result, in order and on the calling thread.
using SampleResult = std::function<void()>;

/// Calls `work(sample, thread)` on all cores, a few samples ahead of the results. An Error from it counts as that
/// sample's failure. Fails when all do, and with a `Question` unless `canAsk`.
SampleFailures forEachSample(const SampleSet& samples, int threads, bool canAsk,
                             const std::function<SampleResult(int64_t sample, int thread)>& work,
                             const Progress& progress = {});

int usableCores();

/// One model, ready to run samples on several threads.
class SampleRunner {
 public:
  SampleRunner(const ModelPtr& model, std::string_view signature, const RunOptions& options, int threads);

  const Model& model() const { return machines_.front()->model(); }
  const EntryPoint& entry() const { return entry_; }
  Machine& machine(int thread) { return *machines_[thread]; }
  /// From the initial state, unless it `streams`. What is not stated about the inputs is a `Question`.
  const std::vector<ArrayPtr>& run(InputRequest request, int thread, bool streams = false,
                                   std::vector<std::string>* notes = nullptr);

 private:
  EntryPoint entry_;
  std::vector<std::unique_ptr<Machine>> machines_;
};

}  // namespace flatlens

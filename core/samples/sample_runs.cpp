#include "core/samples/sample_runs.h"

#include <thread>

#include "core/base/text.h"
#include "core/samples/question.h"

namespace flatlens {

SampleFailures forEachSample(const SampleSet& samples, int threads, bool canAsk,
                             const std::function<SampleResult(int64_t sample, int thread)>& work,
                             const Progress& progress) {
  constexpr size_t mostListed = 100;
  SampleFailures failures;
  const auto attempt = [&](int64_t sample, int thread) -> SampleResult {
    try {
      progress.throwIfCancelled();
      return work(sample, thread);
    } catch (const Question& question) {
      return [=] { question.raise(canAsk); };
    } catch (const Error& error) {
      return [&, sample, cause = std::string(error.what())] {
        const std::string name = printable(samples.name(sample));
        if (++failures.count <= mostListed)
          failures.first.push_back({sample, cause.find(name) < cause.size() ? cause : name + ": " + cause});
      };
    }
  };
  ThreadPool pool(threads);
  std::vector<SampleResult> results(size_t{64} * threads);
  for (int64_t first = 0; first < samples.size(); first += std::ssize(results)) {
    const int64_t count = std::min(std::ssize(results), samples.size() - first);
    std::atomic<int64_t> next = 0;
    pool.forRanges(threads, [&](int64_t thread, int64_t) {
      for (int64_t i = next++; i < count; i = next++) results[i] = attempt(first + i, static_cast<int>(thread));
    });
    for (int64_t i = 0; i < count; ++i) std::exchange(results[i], nullptr)();
    progress.report(static_cast<double>(first + count) / samples.size());
  }
  if (failures.count == samples.size())
    fail("{}{}", samples.size() > 1 ? "no sample can be run: " : "", failures.first.front().message);
  return failures;
}

int usableCores() { return std::max<int>(std::thread::hardware_concurrency(), 1); }

SampleRunner::SampleRunner(const ModelPtr& model, std::string_view signature, const RunOptions& options, int threads)
    : entry_(findEntryPoint(*model, signature)) {
  const auto program = std::make_shared<const Program>(model, *options.target);
  for (int i = 0; i < threads; ++i) machines_.push_back(std::make_unique<Machine>(program, options));
}

const std::vector<ArrayPtr>& SampleRunner::run(InputRequest request, int thread, bool streams,
                                               std::vector<std::string>* notes) {
  request.options.canAsk = true;
  const InputSet inputs = gatherInputs(model(), entry_, request);
  if (notes) *notes = inputs.notes;
  if (!streams) machine(thread).restore({});
  return machine(thread).invoke(entry_.subgraph, inputs.values);
}

}  // namespace flatlens

#pragma once

#include <cmath>

#include "core/samples/sample_runs.h"

namespace flatlens {

// Running a model on inputs that are held in memory, to measure it or to hold it against another.

struct Trials {
  struct Call {
    SubgraphId entry;
    std::vector<ArrayPtr> inputs;  ///< real values as FLOAT32 for a quantized input, so that any twin can take them
  };

  std::vector<Call> calls;
  bool streams = false;  ///< each call goes on from the state that the last one left

  /// At most that many, evenly spread, or for a stream the first.
  Trials few(size_t count) const;
};

/// Random inputs for each entry point, as a stream if the model keeps state.
Trials randomTrials(const Model& model, int count, uint64_t seed = 0);

/// At most that many samples, evenly spread, for each entry point that takes them. Fails when none does.
Trials sampleTrials(const Model& model, const SampleRequest& request, std::string_view signature, int64_t most,
                    std::vector<std::string>& notes, const Progress& progress = {});

/// Calls `work` with a machine that has started each call, on all cores unless they stream.
void forEachTrial(const ModelPtr& model, const Target& target, const Trials& trials,
                  const std::function<void(Machine&, size_t call, int thread)>& work, const Progress& progress = {});

/// That one, or the reference kernels where it refuses the model.
const Target& targetThatRuns(const Model& model, const Target& target);

using TrialOutputs = std::vector<std::vector<Array>>;

/// By call and output; real values for a quantized one.
TrialOutputs outputsOfTrials(const ModelPtr& model, const Target& target, const Trials& trials,
                             const Progress& progress = {});

/// How far one model's outputs are from another's.
class OutputDistance {
 public:
  OutputDistance() = default;
  OutputDistance(const TrialOutputs& expected, const TrialOutputs& actual);

  void add(size_t output, const Array& expected, const Array& actual);
  void add(const OutputDistance& other);

  bool isExact() const { return largest == 0; }
  /// The squared error over the squared signal, as the mean of the outputs'.
  double noise() const;
  double sqnr() const { return -10 * std::log10(noise()); }
  /// Nothing unless the first output is a row of scores.
  std::optional<double> agreement() const {
    return ranked_ > 0 ? std::optional(static_cast<double>(agreeing_) / ranked_) : std::nullopt;
  }
  /// "exact", or the SQNR and the largest error.
  std::string text() const;

  double largest = 0;

 private:
  std::vector<std::array<double, 2>> squares_;  ///< of the error and of the signal, by output
  int64_t ranked_ = 0;
  int64_t agreeing_ = 0;
};

}  // namespace flatlens

#pragma once

#include "core/samples/labels.h"
#include "core/samples/sample_runs.h"

namespace flatlens {

/// The chosen tensors' values for each of a set of samples.
struct SequenceRun {
  const Target* target = nullptr;
  std::shared_ptr<const SampleSet> samples;
  std::vector<Port> ports;
  std::vector<int64_t> done;               ///< the samples that ran
  std::vector<std::vector<Array>> values;  ///< by port, for each of those
  SampleFailures failures;
  std::vector<std::string> notes;
};

/// A stream keeps the state from sample to sample, and so ends at a bad one. Without `fetched`, the outputs are kept.
SequenceRun runSequence(const ModelPtr& model, std::string_view signature, RunOptions options,
                        const std::shared_ptr<const SampleSet>& samples, bool streams,
                        const std::vector<TensorRef>& fetched = {}, const Progress& progress = {});

/// The first output of a sequence over time.
struct ScorePlot {
  struct Curve {
    std::string label;
    std::vector<double> values;
  };

  std::vector<double> times;  ///< seconds, or the samples' numbers
  std::shared_ptr<const Recording> sound;
  std::vector<Curve> curves;  ///< of the few numbers that get highest
  std::optional<Array> heat;  ///< FLOAT32[time,band], in their place for many numbers without labels
};

ScorePlot plotOf(const Model& model, const SequenceRun& run, const Labels& labels);

}  // namespace flatlens

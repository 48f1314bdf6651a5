#pragma once

#include "app/cli/graphics.h"
#include "app/cli/run_arguments.h"

namespace flatlens::cli {

struct RunCommandOptions {
  std::string model;
  RunArguments run;
  ConversionEnds ends;
  int64_t repeat = 1;
  std::vector<std::string> fetch;
  std::string output;
  std::string dump;
  std::string labels;
  int64_t top = 5;
  bool stream = false;
  std::string drawing;
  std::string kind;
  std::optional<double> leastScore;
  bool profile = false;
  bool json = false;
};

/// Names the arrays of -o.
std::string outputKey(const Port& port, size_t position);

/// `run`, for several samples.
ExitStatus runSamples(const RunCommandOptions& options, const ModelPtr& model,
                      const std::shared_ptr<const SampleSet>& samples, bool streams, LazyGraphics& graphics);

}  // namespace flatlens::cli

#pragma once

#include <map>

#include "core/data/input_set.h"
#include "core/diff/comparison.h"

namespace flatlens {

/// The samples that two models are run on.
class PairedInputs {
 public:
  /// A folder among the request's files gives one sample for each file in it; several folders go together in the
  /// order of their files' names. Without a folder, `randomSamples` counts up from the request's seed.
  PairedInputs(ComparisonPtr comparison, const std::string& signature, InputRequest request, int64_t randomSamples = 1);

  const Both<EntryPoint>& entryPoints() const { return entries_; }
  int64_t size() const { return size_; }

  /// The same real values for both, each in its own type. Where the two would read a file differently, both get what
  /// the quantized one reads, or else A. Adds a line to `notes` for what was done to them.
  Both<std::vector<ArrayPtr>> load(int64_t sample, std::vector<std::string>& notes) const;

 private:
  InputRequest requestFor(int64_t sample) const;
  void share(Both<size_t> ports, Both<std::vector<ArrayPtr>>& values, std::vector<std::string>& notes) const;

  ComparisonPtr comparison_;
  Both<EntryPoint> entries_;
  InputRequest request_;
  std::map<size_t, std::vector<std::string>> folders_;  ///< by position in the request, the arguments they stand for
  int64_t size_;
};

}  // namespace flatlens

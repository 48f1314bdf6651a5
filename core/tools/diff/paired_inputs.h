#pragma once

#include <map>

#include "core/samples/input_set.h"
#include "core/samples/question.h"
#include "core/tools/diff/comparison.h"

namespace flatlens {

struct SampleOptions {
  int64_t randomSamples = 1;  ///< without a folder; they count up from the request's seed
  /// The input scale of B, or of a float model's twin, is under test: samples that it defines would hide a wrong one.
  /// Unless it is trusted, they are a `Question`. Random ones are that only where the comparison ends in a verdict.
  bool trustsScale = false;
  bool givesVerdict = false;
};

/// The samples that two models are run on.
class PairedInputs {
 public:
  /// A folder among the request's files gives one sample for each file in it; several folders go together in the
  /// order of their files' names.
  PairedInputs(ComparisonPtr comparison, const std::string& signature, InputRequest request,
               SampleOptions options = {});

  const Both<EntryPoint>& entryPoints() const { return entries_; }
  int64_t size() const { return size_; }

  /// The same real values for both, each in its own type. They are those that the file gives, or else
  /// what its stored values mean to A. Adds a line to `notes` for what was done to them.
  Both<std::vector<ArrayPtr>> load(int64_t sample, std::vector<std::string>& notes) const;

 private:
  InputRequest requestFor(int64_t sample) const;
  ArrayPtr randomInStatedRange(Side twin, Both<size_t> ports, int64_t sample) const;
  void share(Both<size_t> ports, Both<InputSet>& sets, std::vector<std::string>& notes) const;

  ComparisonPtr comparison_;
  Both<EntryPoint> entries_;
  InputRequest request_;
  std::map<size_t, std::vector<std::string>> folders_;  ///< by position in the request, the arguments they stand for
  SampleOptions options_;
  int64_t size_;
};

}  // namespace flatlens

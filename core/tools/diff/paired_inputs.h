#pragma once

#include <map>

#include "core/samples/input_set.h"
#include "core/samples/question.h"
#include "core/samples/sample_set.h"
#include "core/tools/diff/comparison.h"

namespace flatlens {

struct SampleOptions {
  int64_t randomSamples = 1;  ///< without a folder; they count up from the request's seed
  /// The input scale of B, or of a float model's twin, is under test: samples that it defines would hide a wrong one.
  /// Unless it is trusted, they are a `Question`. Random ones are that only where the comparison ends in a verdict.
  bool trustsScale = false;
  bool givesVerdict = false;
  Splitting splitting = Splitting::OnlyIfTooLarge;
};

/// The samples that two models are run on.
class PairedInputs {
 public:
  /// The request's files may hold several samples; see SampleSet.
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
  std::optional<SampleSet> samples_;
  SampleOptions options_;
  int64_t size_;
};

}  // namespace flatlens

#pragma once

#include "core/samples/labels.h"
#include "core/samples/sample_set.h"

namespace flatlens {

/// What a model should give for each sample.
class Answers {
 public:
  struct Request {
    std::string path;           ///< a table or an array; without one, those that come with the samples
    Labels labels;              ///< by default those in a labels.txt or classes.txt in or beside a folder
    int64_t outputs = 0;        ///< how many numbers the model gives
    bool sortsClasses = false;  ///< without labels, names count in alphabetical order
    int64_t classOffset = 0;    ///< is added to class numbers
  };

  Answers(const SampleSet& samples, Request request);

  bool exist() const { return static_cast<bool>(read_); }
  bool areClasses() const { return areClasses_; }
  /// A class, or a number for each output. Fails for a sample that has none.
  std::vector<double> of(int64_t sample) const;
  /// By class; empty when no labels fit.
  const std::vector<std::string>& classNames() const { return names_; }
  /// "test.csv" or "the sub-folders".
  const std::string& source() const { return source_; }

 private:
  int64_t classCount() const { return std::max<int64_t>(request_.outputs, 2); }
  void findLabels(const SampleFolder& folder);
  void useRows(const RowSource& rows, int64_t count);
  bool useTable(const std::string& path, const SampleSet& samples, bool mustFit);
  void useTexts(std::vector<std::string> texts);

  Request request_;
  std::function<std::vector<double>(int64_t)> read_;
  bool areClasses_ = true;
  std::vector<std::string> names_;
  std::string source_;
};

}  // namespace flatlens

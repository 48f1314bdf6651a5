#pragma once

#include "app/cli/command.h"
#include "core/runtime/machine.h"
#include "core/samples/input_set.h"
#include "core/samples/sample_runs.h"
#include "core/text/language.h"
#include "core/tools/convert/conversion.h"

namespace flatlens::cli {

/// The arguments of every command that runs a model: its inputs, and how to run.
class RunArguments {
 public:
  /// They point into this object.
  std::vector<Argument> arguments();

  /// Only those that say what the samples are.
  std::vector<Argument> sampleArguments();

  /// `side` picks among two targets, for a command that compares.
  RunOptions runOptions(std::optional<int> side = {}) const;
  /// The same where nothing runs beside it, so that it may have all cores.
  RunOptions optionsForOneRun(std::optional<int> side = {}) const;
  bool namesTwoTargets() const { return targets_.size() > 1; }
  const std::string& signature() const { return signature_; }
  InputRequest inputRequest() const;
  SampleRequest sampleRequest(Splitting splitting) const;
  /// A tokenizer may be in this file.
  void setModelPath(const std::string& path) { modelPath_ = path; }
  bool namesTarget() const { return !targets_.empty(); }

 private:
  std::vector<std::string> inputs_;
  std::optional<int64_t> seed_;
  std::string signature_;
  std::vector<std::string> targets_;
  std::string kernels_ = "fast";
  std::optional<int64_t> threads_;
  int64_t maxIterations_ = limits::loopRounds;
  std::string mean_;
  std::string deviation_;
  std::string layout_;
  bool bgr_ = false;
  std::optional<int64_t> sampleRate_;
  bool stored_ = false;
  std::string frontEnd_;
  std::optional<int64_t> stride_;
  std::optional<int64_t> hop_;
  std::vector<std::string> texts_;
  std::string tokenizer_;
  std::string modelPath_;
  mutable LanguagePtr language_;
};

/// Also tells on standard error what was done to each input.
std::vector<ArrayPtr> loadInputs(const Model& model, const EntryPoint& entry, const InputRequest& request);

/// Those of --labels, if it is given.
Labels loadLabels(const std::string& path);

/// On standard error.
void printFailures(const SampleFailures& failures);

/// Tells on standard error what the target gets wrong without refusing.
void printMistakes(const Program& program);

/// --from, --to and --shape, for `convert` and for the commands that convert a model on the way.
std::vector<Argument> endsArguments(ConversionEnds& ends);

/// The model to run. Where it is converted, the tensors that `fetched` names become outputs, so that no fusion removes
/// them.
ModelPtr openRunnable(const std::string& path, ConversionEnds ends, const std::vector<std::string>& fetched = {});

}  // namespace flatlens::cli

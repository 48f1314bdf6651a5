#pragma once

#include "app/cli/debug_report.h"
#include "app/cli/run_arguments.h"

namespace flatlens::cli {

/// The commands of `flatlens debug`. Each prints exactly one answer.
class DebugConsole {
 public:
  using Words = std::span<const std::string>;

  DebugConsole(Debugger& debugger, const RunArguments& arguments, bool json)
      : debugger_(debugger), model_(debugger.model()), arguments_(arguments), report_(debugger, json) {}

  /// Fails on a command that is wrong or refused. `progress` lets Ctrl+C stop a long one.
  void execute(Words words, const Progress& progress);
  /// Whether any `match` has.
  bool foundDifference() const { return foundDifference_; }
  const DebugReport& report() const { return report_; }

  static std::string help();

 private:
  struct Verb;
  static const std::vector<Verb>& verbs();

  void addBreakpoint(Words words);
  void deleteBreakpoints(Words words);
  void toggleWatch(Words words, bool watch);
  void save(Words words);
  void set(Words words);
  void supply(Words words);
  void match(Words words);
  void feed(Words words);
  TensorRef tensorNamed(std::string_view name) const;
  Invocation invocationFrom(Words words) const;

  Debugger& debugger_;
  const Model& model_;
  const RunArguments& arguments_;
  DebugReport report_;
  Progress progress_;
  std::vector<TensorRef> watched_;
  int lastBreakpoint_ = 0;
  bool foundDifference_ = false;
};

}  // namespace flatlens::cli

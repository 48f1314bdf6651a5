#pragma once

#include "core/model/problem.h"
#include "core/rewrite/trials.h"
#include "core/tools/adapt/demands.h"
#include "core/tools/adapt/rewrites.h"

namespace flatlens {

/// Rewrites a model step by step, and measures what each step does to its outputs.
class Adaptation {
 public:
  /// `trials` are the inputs to measure on.
  Adaptation(Model model, Demands demands, Trials trials, Progress progress);

  /// False when it changes nothing. Fails if an exact rewrite turns out not to be.
  bool apply(const Rewrite& rewrite, const OperatorScope& scope);
  /// The operators that do not meet the demands.
  OperatorScope refused() const;
  /// Applies rewrites until the demands are met or none helps, and then those that only make it faster.
  void cure();

  const Model& model() const { return model_; }
  /// "uint8-to-int8: 31 changes; SQNR 41.0 dB, largest error 0.004".
  const std::vector<std::string>& steps() const { return steps_; }
  /// How far the outputs on the target are from the original's on the reference kernels.
  std::string verdict() const;
  /// What keeps it from running, each with its operator and its reason.
  std::vector<std::string> obstacles() const;

 private:
  /// The outputs, or why there are none.
  using Outcome = std::variant<TrialOutputs, std::string>;

  Outcome outcomeOf(const Model& model, const Target& target) const;
  bool accept(const Rewrite& rewrite, Model changed, int changes);
  void cureOperators(bool fixesShapes);
  void keepFirstEntry();
  void closeDelegateGaps();
  int64_t countOperators(const Model& model, const OperatorScope& scope) const;

  Model model_;
  Demands demands_;
  Trials trials_;
  Progress progress_;
  std::optional<Outcome> original_, latest_;
  std::vector<std::string> steps_;
};

/// Gives each error that a rewrite would mend that edit as its fix.
void offerCures(const Model& model, const Target& target, std::vector<Problem>& problems);

}  // namespace flatlens

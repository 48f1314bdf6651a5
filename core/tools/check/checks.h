#pragma once

#include <set>

#include "core/analysis/inference.h"
#include "core/targets/target.h"
#include "core/tools/check/validator.h"

// The parts of the validator.
namespace flatlens {

/// Collects problems, putting the description of its entity before each message.
class Findings {
 public:
  Findings(const Model& model, const Target& target);

  /// For what fails as soon as the file is loaded.
  Problem& error(std::string_view code, const EntityRef& where, std::string_view message);
  /// For what fails only once it is run. In a subgraph that nothing calls, that is a warning.
  Problem& runError(std::string_view code, const EntityRef& where, std::string_view message);
  Problem& warning(std::string_view code, const EntityRef& where, std::string_view message);

  bool isReachable(SubgraphId subgraph) const { return reachable_.contains(subgraph); }
  /// Whether the limits of LiteRT's kernels apply.
  bool asksLiteRt() const { return model.format->isForLiteRt && target.runtime != Runtime::Micro; }
  std::vector<Problem> take() { return std::move(problems_); }

  const Model& model;
  const Target& target;
  /// Operators whose operands are so wrong that nothing else can be said about them.
  std::set<OperatorRef> malformed;
  std::set<OperatorRef> faulty;  ///< those that have an error
  std::map<OperatorRef, std::string> kernelRefusals;

 private:
  std::set<SubgraphId> reachable_;
  std::vector<Problem> problems_;
};

void checkTensors(Findings& findings);
void checkWiring(Findings& findings, SubgraphId id);
void checkCalls(Findings& findings);
void checkShapes(Findings& findings);
void checkState(Findings& findings);
void checkOperatorQuantization(Findings& findings, SubgraphId id);
/// Comes last, and passes over operators that have an error already, whose message and fix say more.
void checkKernels(Findings& findings);

}  // namespace flatlens

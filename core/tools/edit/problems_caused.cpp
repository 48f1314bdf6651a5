#include "core/analysis/data_flow.h"
#include "core/model/declared_size.h"
#include "core/ops/cost.h"
#include "core/runtime/machine.h"
#include "core/samples/random_values.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"

namespace flatlens {
namespace {

/// In multiply-accumulates, of which a trial takes a fraction of a second.
constexpr int64_t trialBudget = 2'000'000'000;

/// Of running each operator once.
int64_t workOf(const Model& model) {
  constexpr int64_t perOperator = 200'000, perByte = 16;
  int64_t work = 1;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const TensorId tensor : subgraph.tensors.ids())
      work = cappedSum(work, cappedProduct(declaredBytes(subgraph.tensors[tensor]), perByte));
    for (size_t i = 0; i < subgraph.order.size() && work <= trialBudget; ++i)
      work = cappedSum(cappedSum(work, perOperator), declaredMultiplyAccumulates(model, {id, subgraph.order[i]}));
  }
  return work;
}

OutputTypes inputTypes(const Model& model, SubgraphId entry) {
  OutputTypes types;
  for (const TensorId id : model.subgraphs[entry].inputs)
    if (const Tensor* input = model.find(TensorRef{entry, id})) types.push_back(input->arrayType());
  return types;
}

/// Why a run on random inputs stops. A loop that outlasts the budget is no reason.
std::optional<RunError> failedRun(const Model& model, SubgraphId entry, uint64_t rounds) {
  std::mt19937_64 random(1);
  std::vector<ArrayPtr> inputs;
  for (const TensorId id : model.subgraphs[entry].inputs)
    inputs.push_back(share(randomInput(model, {entry, id}, random)));
  Machine machine(std::make_shared<const Model>(model), {.loopRoundLimit = rounds});
  try {
    machine.invoke(entry, inputs);
  } catch (const RunError& error) {
    if (machine.state().loopRounds < rounds) return error;
  }
  return std::nullopt;
}

/// Random inputs may suit neither model, so only what the former one took counts.
void addFailedRuns(const Model& before, const Model& after, std::vector<Problem>& problems) {
  const int64_t rounds = trialBudget / std::max(workOf(before), workOf(after));
  if (rounds == 0) return;
  for (const SubgraphId entry : entrySubgraphs(after)) {
    try {
      if (!before.subgraphs.find(entry) || before.subgraphs[entry].inputs != after.subgraphs[entry].inputs ||
          inputTypes(before, entry) != inputTypes(after, entry))
        continue;
      const std::optional<RunError> failure = failedRun(after, entry, rounds);
      const Operator* op = failure ? after.find(failure->op) : nullptr;
      if (op && opSpec(*op).runs() && !failedRun(before, entry, rounds))
        problems.push_back({Severity::Error, "run-fails", failure->op, failure->what()});
    } catch (const Error&) {
      continue;  // its inputs cannot be made up
    }
  }
}

}  // namespace

std::vector<Problem> problemsCaused(const Model& before, const Model& after, const Target& target) {
  std::vector<Problem> problems = checkModel(after, {}, target);
  const bool isSound = countErrors(problems) == 0;
  if (!problems.empty()) problems = newProblems(checkModel(before, {}, target), problems);
  // A converter's file may have these and run. One that an edit has made fails at the sizes that it is loaded with, or
  // lets an old runtime compute nonsense.
  for (Problem& problem : problems)
    if (problem.code == "operand-mismatch" || problem.code == "version-too-low") problem.severity = Severity::Error;
  if (isSound && countErrors(problems) == 0 && after.format->dialect.runs) addFailedRuns(before, after, problems);
  std::ranges::stable_sort(problems, {}, &Problem::severity);
  return problems;
}

}  // namespace flatlens

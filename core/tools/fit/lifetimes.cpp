#include "core/tools/fit/lifetimes.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/targets/micro/kernels.h"

namespace flatlens {
namespace {

class LifetimeWalk {
 public:
  LifetimeWalk(const Model& model, const Progress& progress) : model_(model), progress_(progress) {
    result.tensors.resize(model.subgraphs.idLimit());
    result.operators.resize(model.subgraphs.idLimit());
    for (const SubgraphId id : model.subgraphs.ids()) {
      result.tensors[id.value].resize(model.subgraphs[id].tensors.idLimit());
      result.operators[id.value].resize(model.subgraphs[id].operators.idLimit());
    }
  }

  void walk(SubgraphId id) {
    if (std::ranges::count(callers_, id) > 0) fail("{} calls itself", describe(model_, id));
    require(std::ssize(callers_) < limits::callDepth, "calls are nested more than {} deep", limits::callDepth);
    callers_.push_back(id);
    const Subgraph& subgraph = model_.subgraphs[id];
    tick(id, {});
    create(id, subgraph.inputs);
    use(id, subgraph.inputs);
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      tick(id, opId);
      create(id, op.outputs);
      Lifetime& life = result.operators[id.value][opId.value];
      life = {life.first < 0 ? now() : life.first, now()};
      for (const SubgraphCall& call : isPlannedCall(op) ? calledSubgraphs(op) : std::vector<SubgraphCall>()) {
        ++operands_;
        if (model_.subgraphs.find(call.subgraph)) walk(call.subgraph);
      }
      use(id, op.inputs);
      use(id, op.outputs);
    }
    create(id, subgraph.outputs);
    use(id, subgraph.outputs);
    callers_.pop_back();
  }

  Lifetimes result;

 private:
  void tick(SubgraphId subgraph, OperatorId op) {
    progress_.throwIfCancelled();
    require(std::ssize(result.steps) < limits::plannedSteps && operands_ < limits::plannedOperands,
            "with every call written out, the model has more than {} steps or {} operands", limits::plannedSteps,
            limits::plannedOperands);
    result.steps.push_back({subgraph, op});
  }

  int now() const { return static_cast<int>(result.steps.size()) - 1; }

  void create(SubgraphId subgraph, const std::vector<TensorId>& tensors) {
    std::vector<Lifetime>& lifetimes = result.tensors[subgraph.value];
    for (const TensorId id : tensors)
      if (static_cast<size_t>(id.value) < lifetimes.size() && lifetimes[id.value].first < 0)
        lifetimes[id.value].first = now();
  }

  void use(SubgraphId subgraph, const std::vector<TensorId>& tensors) {
    operands_ += std::ssize(tensors);
    std::vector<Lifetime>& lifetimes = result.tensors[subgraph.value];
    for (const TensorId id : tensors)
      if (static_cast<size_t>(id.value) < lifetimes.size()) lifetimes[id.value].last = now();
  }

  const Model& model_;
  const Progress& progress_;
  std::vector<SubgraphId> callers_;
  int64_t operands_ = 0;
};

}  // namespace

Lifetimes findLifetimes(const Model& model, const Progress& progress) {
  LifetimeWalk walk(model, progress);
  walk.walk(model.mainSubgraph());
  return std::move(walk.result);
}

}  // namespace flatlens

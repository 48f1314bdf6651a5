#include "core/runtime/plans.h"

#include "core/model/constants.h"
#include "core/model/references.h"

namespace flatlens {

SubgraphPlan& Plans::operator[](SubgraphId id) {
  const auto known = subgraphs_.find(id);
  return known != subgraphs_.end() ? known->second : subgraphs_.emplace(id, makePlan(id)).first->second;
}

ArrayPtr Plans::constant(TensorRef ref) {
  SubgraphPlan& plan = (*this)[ref.subgraph];
  const Tensor& tensor = plan.subgraph->tensors[ref.id];
  if (!model_.isConstant(tensor)) return nullptr;
  ArrayPtr& decoded = plan.constants[ref.id.value];
  if (!decoded) decoded = within(describe(model_, ref), [&] { return share(decodeConstant(model_, tensor)); });
  return decoded;
}

SubgraphPlan Plans::makePlan(SubgraphId id) const {
  const Subgraph& subgraph = model_.subgraphs[id];
  SubgraphPlan plan{&subgraph, std::vector<OperatorPlan>(subgraph.order.size()),
                    std::vector<ArrayPtr>(subgraph.tensors.idLimit())};

  std::vector<bool> neededLater(subgraph.tensors.idLimit(), options_.keepAllValues);
  const auto markNeeded = [&](TensorId tensor) {
    const bool first = subgraph.tensors.find(tensor) && !neededLater[tensor.value];
    if (first) neededLater[tensor.value] = true;
    return first;
  };
  std::ranges::for_each(subgraph.outputs, markNeeded);
  for (const TensorRef kept : options_.kept)
    if (kept.subgraph == id) markNeeded(kept.id);

  for (size_t position = subgraph.order.size(); position-- > 0;) {
    const Operator& op = subgraph.operators[subgraph.order[position]];
    OperatorPlan& step = plan.operators[position];
    step.spec = &opSpec(op.type());
    std::ranges::copy_if(op.outputs, std::back_inserter(step.lastReads), markNeeded);
    std::ranges::copy_if(op.inputs, std::back_inserter(step.lastReads), markNeeded);
  }
  return plan;
}

}  // namespace flatlens

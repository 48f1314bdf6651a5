#include "core/tools/quantize/scale_groups.h"

#include "core/model/connections.h"
#include "core/ops/op_spec.h"
#include "core/ops/state_names.h"

namespace flatlens {

bool sharesScale(const Operator& op) {
  const OpSpec& spec = opSpec(op);
  return spec.has(Trait::KeepsScale) || spec.has(Trait::Joins) || spec.has(Trait::OnVariable);
}

ScaleGroups::ScaleGroups(const Model& model, const std::function<bool(OperatorRef)>& ties,
                         const std::function<bool(const Tensor&)>& isData) {
  const auto join = [&](TensorRef a, TensorRef b) {
    for (const TensorRef each : {a, b})
      if (!groups_[each]) groups_[each] = std::make_shared<std::vector<TensorRef>>(1, each);
    if (groups_[a]->size() < groups_[b]->size()) std::swap(a, b);
    if (const auto smaller = groups_[b]; smaller != groups_[a])
      for (const TensorRef member : *smaller) (groups_[member] = groups_[a])->push_back(member);
  };
  std::map<std::string, TensorRef> variables;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    const Connections connections(subgraph);
    for (const OperatorId opId : subgraph.order) {
      if (!ties({id, opId})) continue;
      const Operator& op = subgraph.operators[opId];
      const std::string variable = usedStateName(subgraph, connections, op);
      std::optional<TensorRef> first;
      for (const auto* operands : {&op.inputs, &op.outputs})
        for (const TensorId operand : *operands) {
          if (!operand || !isData(subgraph.tensors[operand])) continue;
          if (!first)
            first =
                variable.empty() ? TensorRef{id, operand} : variables.try_emplace(variable, id, operand).first->second;
          join(*first, {id, operand});
          if (operands == &op.outputs) derived_.insert({id, operand});
        }
    }
  }
}

std::vector<TensorRef> ScaleGroups::membersWith(TensorRef tensor) const {
  const auto found = groups_.find(tensor);
  return found == groups_.end() ? std::vector{tensor} : *found->second;
}

}  // namespace flatlens

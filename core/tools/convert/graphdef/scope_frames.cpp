// The control flow of TensorFlow 1. A Switch puts what reads it in a branch, and a Merge of two branches is an IF.
// A loop is converted whole when one of its Exit nodes is needed.

#include "core/tools/convert/graphdef/draft.h"
#include "core/tools/convert/graphdef/scope.h"

namespace flatlens::lowering {

void Scope::convertSwitch(OperatorId id, const Values& inputs) {
  const Operator& node = source_[id];
  Value* predicate = Node(draft_, source_.graph, node, inputs).input(1);
  const Region* region = draft_.region();
  std::array<Binding, 2> sides{Binding{inputs[0], region}, Binding{inputs[0], region}};
  if (predicate->constant) {
    sides[predicate->constant->number(0) != 0 ? 0 : 1] = {nullptr, region, Binding::State::Dead};
  } else {
    std::array<const Region*, 2>& branches = conversion_.branches[{region, predicate}];
    for (const size_t side : {0, 1}) {
      if (!branches[side]) branches[side] = draft_.newRegion(region, predicate);
      sides[side].region = branches[side];
    }
  }
  for (size_t i = 0; i < node.outputs.size(); ++i)
    bindings_.try_emplace(node.outputs[i].value, i < sides.size() ? sides[i] : Binding{nullptr, region});
}

void Scope::convertMerge(OperatorId id, std::vector<Binding> inputs) {
  const size_t firstNewValue = draft_.valueCount();
  std::vector<size_t> live;
  for (size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i].state != Binding::State::Dead) live.push_back(i);
  if (live.size() == 1)
    return bindOutputs(id, {inputs[live[0]].value, draft_.scalar(live[0])}, inputs[live[0]].region, firstNewValue);

  constexpr std::string_view unpaired = "its inputs are not the two branches of one condition";
  require(live.size() == 2, "{}", unpaired);
  const Region* outside = inputs[live[0]].region->parent;
  Value* predicate = inputs[live[0]].region->predicate;
  require(predicate != nullptr && inputs[live[0]].region != region_, "{}", unpaired);
  const auto [falseBranch, trueBranch] = conversion_.branches.at({outside, predicate});
  if (inputs[live[0]].region == falseBranch) std::swap(live[0], live[1]);
  const Binding& whenTrue = inputs[live[0]];
  const Binding& whenFalse = inputs[live[1]];
  require(whenTrue.region == trueBranch && whenFalse.region == falseBranch, "{}", unpaired);

  draft_.moveTo(outside, draft_.name());
  Step*& choice = conversion_.choices[{trueBranch, stageOfChoice(*predicate, *whenTrue.value, *whenFalse.value)}];
  if (!choice) choice = newChoice(draft_, predicate, trueBranch, falseBranch);
  Value* merged = addChoiceResult(draft_, *choice, whenTrue.value, whenFalse.value);
  Value* taken = draft_.emit("SELECT", {choice->inputs[0], draft_.scalar(live[0]), draft_.scalar(live[1])}, {},
                             ElementType::Int32);
  bindOutputs(id, {merged, taken}, outside, firstNewValue);
}

/// `inputs` are what enters the frame: the variables, then the invariants.
void Scope::convertFrame(const Frame& frame, const Values& inputs) {
  const size_t count = frame.variables.size();
  const auto enter = [&](const Region* region, const Values& variables) {
    Scope scope(conversion_, graph_, region, prefix_, depth_ + 1);
    const auto bindNode = [&](OperatorId node, size_t port, Value* value) {
      const std::vector<TensorId>& outputs = source_[node].outputs;
      for (size_t i = 0; i < outputs.size(); ++i) scope.bind(outputs[i], i == port ? value : nullptr);
    };
    for (size_t i = 0; i < count; ++i) {
      const Frame::Variable& variable = frame.variables[i];
      bindNode(variable.merge, 0, variables[i]);
      if (variable.gate) bindNode(variable.gate, 1, variables[i]);
    }
    for (size_t i = 0; i < frame.invariants.size(); ++i) bindNode(frame.invariants[i], 0, inputs[count + i]);
    return scope;
  };

  const Region* region = draft_.region();
  const size_t firstNewValue = draft_.valueCount();
  const std::string_view conditionName = nodeName(source_.graph, source_[frame.condition]);
  draft_.moveTo(region, prefix_ + std::string(conditionName.substr(0, conditionName.rfind('/'))));
  const Values results = newLoop(
      draft_, Values(inputs.begin(), inputs.begin() + count),
      [&](const Region* inner, const std::string& /*name*/, const Values& variables) {
        return Values{enter(inner, variables).result(source_.operand(frame.condition))};
      },
      [&](const Region* inner, const std::string& /*name*/, const Values& variables) {
        Scope scope = enter(inner, variables);
        Values next;
        for (const Frame::Variable& variable : frame.variables)
          next.push_back(scope.result(source_.operand(variable.next)));
        return next;
      });
  for (size_t i = 0; i < count; ++i)
    for (const OperatorId exit : frame.variables[i].exits) bindOutputs(exit, {results[i]}, region, firstNewValue);
}

}  // namespace flatlens::lowering

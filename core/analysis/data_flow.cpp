#include "core/analysis/data_flow.h"

#include <queue>

#include "core/base/limits.h"
#include "core/model/connections.h"
#include "core/ops/op_spec.h"

namespace flatlens {
namespace {

constexpr int32_t noPosition = -1;

/// By tensor id, the position in the order of the first operator that writes it.
std::vector<int32_t> writerPositions(const Subgraph& subgraph) {
  std::vector<int32_t> positions(subgraph.tensors.idLimit(), noPosition);
  for (auto position = static_cast<int32_t>(subgraph.order.size()); position-- > 0;)
    for (const TensorId output : subgraph.operators[subgraph.order[position]].outputs)
      if (subgraph.tensors.find(output) && !subgraph.tensors[output].isVariable) positions[output.value] = position;
  return positions;
}

int32_t writerOf(const std::vector<int32_t>& writers, TensorId tensor) {
  return static_cast<size_t>(tensor.value) < writers.size() ? writers[tensor.value] : noPosition;
}

using Prerequisites = std::vector<std::vector<int32_t>>;

Prerequisites dataPrerequisites(const Subgraph& subgraph) {
  const std::vector<int32_t> writers = writerPositions(subgraph);
  Prerequisites needs(subgraph.order.size());
  for (size_t position = 0; position < needs.size(); ++position)
    for (const TensorId input : subgraph.operators[subgraph.order[position]].inputs)
      if (const int32_t writer = writerOf(writers, input); writer != noPosition) needs[position].push_back(writer);
  return needs;
}

/// Always takes the earliest position that is ready. What is on or behind a cycle is left out.
std::vector<int32_t> sortPositions(const Prerequisites& needs) {
  Prerequisites followers(needs.size());
  std::vector<size_t> waiting(needs.size());
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> ready;
  for (int32_t position = 0; position < std::ssize(needs); ++position) {
    for (const int32_t need : needs[position]) followers[need].push_back(position);
    waiting[position] = needs[position].size();
    if (waiting[position] == 0) ready.push(position);
  }
  std::vector<int32_t> sorted;
  while (!ready.empty()) {
    sorted.push_back(ready.top());
    ready.pop();
    for (const int32_t follower : followers[sorted.back()])
      if (--waiting[follower] == 0) ready.push(follower);
  }
  return sorted;
}

}  // namespace

std::set<SubgraphId> entrySubgraphs(const Model& model) {
  std::set<SubgraphId> entries;
  if (model.subgraphs.size() > 0) entries.insert(model.mainSubgraph());
  for (const Signature& signature : model.signatures)
    if (model.subgraphs.find(signature.subgraph)) entries.insert(signature.subgraph);
  return entries;
}

std::set<SubgraphId> reachableSubgraphs(const Model& model, const std::set<SubgraphId>& roots) {
  std::set<SubgraphId> reached = roots;
  std::vector<SubgraphId> pending(roots.begin(), roots.end());
  while (!pending.empty() && reached.size() < model.subgraphs.idLimit()) {
    const Subgraph& subgraph = model.subgraphs[pending.back()];
    pending.pop_back();
    for (const OperatorId id : subgraph.order)
      for (const SubgraphCall& call : calledSubgraphs(subgraph.operators[id]))
        if (model.subgraphs.find(call.subgraph) && reached.insert(call.subgraph).second)
          pending.push_back(call.subgraph);
  }
  return reached;
}

bool Effects::of(const Subgraph& subgraph, const Operator& op, int depth) {
  if (opSpec(op.type()).hasEffects || depth > limits::callDepth) return true;
  for (const auto* operands : {&op.inputs, &op.outputs})
    for (const TensorId id : *operands)
      if (const Tensor* tensor = subgraph.tensors.find(id); tensor && tensor->isVariable) return true;
  for (const SubgraphCall& call : calledSubgraphs(op)) {
    const Subgraph* callee = model_.subgraphs.find(call.subgraph);
    const auto [known, isNew] = subgraphs_.try_emplace(call.subgraph, true);
    if (isNew && callee)
      known->second = std::ranges::any_of(
          callee->order, [&](OperatorId inner) { return of(*callee, callee->operators[inner], depth + 1); });
    if (known->second) return true;
  }
  return false;
}

bool isInExecutionOrder(const Subgraph& subgraph) {
  const std::vector<int32_t> writers = writerPositions(subgraph);
  for (int32_t position = 0; position < std::ssize(subgraph.order); ++position)
    for (const TensorId input : subgraph.operators[subgraph.order[position]].inputs)
      if (writerOf(writers, input) >= position) return false;
  return true;
}

std::optional<std::vector<OperatorId>> executionOrder(const Model& model, SubgraphId id) {
  const Subgraph& subgraph = model.subgraphs[id];
  Prerequisites needs = dataPrerequisites(subgraph);
  Effects effects(model);
  int32_t lastEffect = noPosition;
  for (int32_t position = 0; position < std::ssize(needs); ++position) {
    if (!effects.of(subgraph, subgraph.operators[subgraph.order[position]])) continue;
    if (lastEffect != noPosition) needs[position].push_back(lastEffect);
    lastEffect = position;
  }
  std::vector<OperatorId> order;
  for (const int32_t position : sortPositions(needs)) order.push_back(subgraph.order[position]);
  return order.size() == needs.size() ? std::optional(order) : std::nullopt;
}

OperatorId findCycle(const Subgraph& subgraph) {
  const Prerequisites needs = dataPrerequisites(subgraph);
  std::vector<bool> sorted(needs.size());
  for (const int32_t position : sortPositions(needs)) sorted[position] = true;
  auto position = std::find(sorted.begin(), sorted.end(), false) - sorted.begin();
  if (position == std::ssize(needs)) return {};
  // Each unsorted operator waits for another, so going back from one must come round.
  for (std::vector<bool> seen(needs.size()); !seen[position];) {
    seen[position] = true;
    position = *std::ranges::find_if(needs[position], [&](int32_t need) { return !sorted[need]; });
  }
  return subgraph.order[position];
}

std::vector<bool> withAncestors(const Subgraph& subgraph, std::vector<OperatorId> roots,
                                std::span<const TensorId> stops) {
  std::vector<int32_t> writers = writerPositions(subgraph);
  for (const TensorId stop : stops)
    if (subgraph.tensors.find(stop)) writers[stop.value] = noPosition;
  std::vector<bool> needed(subgraph.operators.idLimit());
  while (!roots.empty()) {
    const OperatorId id = roots.back();
    roots.pop_back();
    if (!id || needed[id.value]) continue;
    needed[id.value] = true;
    for (const TensorId input : subgraph.operators[id].inputs)
      if (const int32_t writer = writerOf(writers, input); writer != noPosition)
        roots.push_back(subgraph.order[writer]);
  }
  return needed;
}

std::vector<bool> liveOperators(const Model& model, SubgraphId id) {
  const Subgraph& subgraph = model.subgraphs[id];
  std::vector<bool> isOutput(subgraph.tensors.idLimit());
  for (const TensorId output : subgraph.outputs)
    if (subgraph.tensors.find(output)) isOutput[output.value] = true;
  const auto leaves = [&](TensorId tensor) { return subgraph.tensors.find(tensor) && isOutput[tensor.value]; };
  Effects effects(model);
  std::vector<OperatorId> roots;
  for (const OperatorId op : subgraph.order)
    if (std::ranges::any_of(subgraph.operators[op].outputs, leaves) || effects.of(subgraph, subgraph.operators[op]))
      roots.push_back(op);
  return withAncestors(subgraph, std::move(roots));
}

bool hasInitialValue(const Model& model, const Tensor& tensor) {
  return tensor.isVariable || model.isConstant(tensor) ||
         (tensor.rest.is("tflite.Tensor") && tensor.rest.integer("external_buffer") != 0);
}

}  // namespace flatlens

#include "core/formats/graphdef/node_linker.h"

#include <charconv>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/connections.h"

namespace flatlens::tf {
namespace {

int64_t outputCount(const std::vector<OutputGroup>& groups) {
  int64_t count = 0;
  for (const OutputGroup& group : groups) count += group.count;
  return count;
}

}  // namespace

NodeLinker::NodeLinker(Subgraph& subgraph, const Nodes& nodes, const NodeOutputs& outputs, int64_t& outputBudget)
    : subgraph_(subgraph), nodes_(nodes), outputBudget_(outputBudget) {
  for (const TensorId argument : subgraph.inputs) tensorsWithoutNode_[subgraph.tensors[argument].name] = argument;
  for (int i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    require(!node.name().empty() && !node.op().empty(), "not a valid GraphDef: node {} has no name or no type", i);
    if (!nodeIndices_.try_emplace(node.name(), i).second) fail("two nodes are named '{}'", printable(node.name()));
    ends_.push_back({outputs.of(node)});
  }
  for (const Node& node : nodes)
    for (const std::string& input : node.input()) expect(input);
}

NodeLinker::Reference NodeLinker::parse(std::string_view text) const {
  if (!tensorsWithoutNode_.empty() && tensorsWithoutNode_.contains(std::string(text))) return {};
  Reference reference{.control = text.starts_with('^')};
  if (reference.control) text.remove_prefix(1);
  const auto found = [&] {
    const auto entry = nodeIndices_.find(text);
    if (entry != nodeIndices_.end()) reference.node = entry->second;
    return reference.node >= 0;
  };
  const auto cutLast = [&] {
    const size_t colon = text.rfind(':');
    const std::string_view last = colon == std::string_view::npos ? std::string_view() : text.substr(colon + 1);
    text = text.substr(0, colon);
    return last;
  };
  if (found() || reference.control) return reference;
  const std::string_view last = cutLast();
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(last.data(), last.data() + last.size(), index);
  reference.index = index;
  if (error != std::errc() || end != last.data() + last.size() || found()) return reference;
  reference.group = cutLast();
  found();
  return reference;
}

void NodeLinker::expect(std::string_view text) {
  const Reference reference = parse(text);
  if (reference.node < 0) return;
  Ends& ends = ends_[reference.node];
  std::vector<OutputGroup>& groups = ends.groups;
  if (reference.control) {
    ends.ordersOthers = true;
  } else if (reference.group.empty()) {
    if (const int64_t missing = reference.index + 1 - outputCount(groups); missing > 0)
      groups.push_back({"", missing, {}});
  } else {
    auto group = std::ranges::find(groups, reference.group, &OutputGroup::name);
    if (group == groups.end()) group = std::ranges::find(groups, "", &OutputGroup::name);
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->name = reference.group;
    group->count = std::max(group->count, reference.index + 1);
  }
}

int64_t NodeLinker::portOf(const Ends& ends, const Reference& reference) {
  if (reference.control) return outputCount(ends.groups);
  int64_t port = reference.index;
  for (const OutputGroup& group : ends.groups) {
    if (reference.group.empty() || group.name == reference.group) break;
    port += group.count;
  }
  return port;
}

TensorId NodeLinker::tensor(std::string_view text) {
  if (const Reference reference = parse(text); reference.node >= 0)
    return subgraph_.operators[OperatorId(reference.node)].outputs.at(portOf(ends_[reference.node], reference));
  const auto [entry, isNew] = tensorsWithoutNode_.try_emplace(std::string(text));
  if (isNew) entry->second = subgraph_.tensors.add({.name = entry->first, .type = unknownElementType});
  return entry->second;
}

void NodeLinker::addOperator(int node) {
  const std::string& name = nodes_[node].name();
  Operator op;
  for (const OutputGroup& group : ends_[node].groups) {
    for (int64_t i = 0; i < group.count; ++i) {
      const size_t typeIndex = group.types.size() == 1 ? 0 : i;
      op.outputs.push_back(subgraph_.tensors.add(
          {.name = op.outputs.empty() ? name : fmt::format("{}:{}", name, op.outputs.size()),
           .type = typeIndex < group.types.size() ? group.types[typeIndex] : unknownElementType}));
    }
  }
  if (ends_[node].ordersOthers || op.outputs.empty())
    op.outputs.push_back(subgraph_.tensors.add({.name = "^" + name, .type = unknownElementType}));
  subgraph_.order.push_back(subgraph_.operators.add(std::move(op)));
}

void NodeLinker::link() {
  for (const Ends& ends : ends_) outputBudget_ -= std::max<int64_t>(outputCount(ends.groups) - 1, 0);
  require(outputBudget_ >= 0, "the nodes have more than {} outputs besides their first, which is past the limit",
          limits::furtherNodeOutputs);
  for (int node = 0; node < nodes_.size(); ++node) addOperator(node);
  for (int node = 0; node < nodes_.size(); ++node) {
    std::vector<TensorId> inputs;
    for (const std::string& input : nodes_[node].input()) inputs.push_back(tensor(input));
    subgraph_.operators.edit(OperatorId(node)).inputs = std::move(inputs);
  }
  orderOperators();
}

/// The file's order, except that a node is put after those it reads. A loop is cut after its NextIteration nodes.
void NodeLinker::orderOperators() {
  const Connections connections(subgraph_);
  subgraph_.order.clear();
  std::vector<bool> seen(nodes_.size());
  std::vector<std::pair<OperatorId, size_t>> path;
  for (int root = 0; root < nodes_.size(); ++root) {
    if (!seen[root]) path.emplace_back(OperatorId(root), 0);
    seen[root] = true;
    while (!path.empty()) {
      auto& [id, nextInput] = path.back();
      const std::vector<TensorId>& inputs = subgraph_.operators[id].inputs;
      if (nextInput == inputs.size()) {
        subgraph_.order.push_back(id);
        path.pop_back();
        continue;
      }
      const OperatorId producer = connections.producer(inputs[nextInput++]);
      if (!producer || seen[producer.value] || nodes_[producer.value].op().ends_with("NextIteration")) continue;
      seen[producer.value] = true;
      path.emplace_back(producer, 0);
    }
  }
}

}  // namespace flatlens::tf

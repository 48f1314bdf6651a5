#include <map>

#include "core/base/text.h"
#include "core/formats/graphdef/node_outputs.h"
#include "core/model/connections.h"
#include "core/model/graph_nodes.h"
#include "core/schema/flexbuffer.h"

namespace flatlens::tf {
namespace {

bool isGraphInput(const Operator& node) {
  return node.type() == "Placeholder" || node.type() == "PlaceholderV2" || node.type() == "_Arg";
}

bool givesResults(const Operator& node) {
  static const std::vector<std::string_view> others = split(
      "Const Placeholder _Arg Variable VarHandleOp VarIsInitializedOp IsVariableInitialized Assign Apply Save Restore "
      "Switch Exit Enter NextIteration MergeSummary ScalarSummary HistogramSummary ImageSummary",
      ' ');
  return std::ranges::none_of(others, [&](std::string_view start) { return node.type().starts_with(start); });
}

/// Where _Arg and _Retval nodes stand among the inputs and outputs.
int64_t statedIndex(const Operator& node) {
  const auto attributes = verifiedFlexRoot(node.customOptions);
  return attributes ? flexInteger(attributes->AsMap()["index"]) : 0;
}

std::vector<TensorId> unreadResults(const Subgraph& graph) {
  const Connections connections(graph);
  const auto isRead = [&](TensorId tensor) { return !connections.consumers(tensor).empty(); };
  std::vector<TensorId> results;
  for (const OperatorId id : graph.operators.ids()) {
    const Operator& node = graph.operators[id];
    if (!givesResults(node) || std::ranges::any_of(node.outputs, isRead)) continue;
    // Each branch of a conditional starts with an Identity, and so does each variable, whether it is used or not.
    const OperatorId source =
        node.type() == "Identity" && !node.inputs.empty() ? connections.producer(node.inputs[0]) : OperatorId();
    const std::string_view sourceType = source ? graph.operators[source].type() : std::string_view();
    if (sourceType == "Switch" || sourceType.starts_with("Variable")) continue;
    const bool onlyFirstMatters = node.type() == "Merge" || node.type().starts_with("FusedBatchNorm");
    for (const TensorId output : std::span(node.outputs).first(onlyFirstMatters ? 1 : node.outputs.size()))
      if (!isControlTensor(graph.tensors[output])) results.push_back(output);
  }
  return results;
}

}  // namespace

void suggestEnds(Subgraph& graph) {
  std::multimap<int64_t, TensorId> inputs, returned;
  for (const OperatorId id : graph.operators.ids()) {
    const Operator& node = graph.operators[id];
    if (isGraphInput(node)) inputs.emplace(statedIndex(node), node.outputs.front());
    if (node.type() == "_Retval" && !node.inputs.empty()) returned.emplace(statedIndex(node), node.inputs.front());
  }
  for (const auto& [index, tensor] : inputs) graph.inputs.push_back(tensor);
  for (const auto& [index, tensor] : returned) graph.outputs.push_back(tensor);
  if (returned.empty()) graph.outputs = unreadResults(graph);
}

}  // namespace flatlens::tf

#include <utility>

#include "core/model/connections.h"
#include "core/model/graph_nodes.h"
#include "core/tools/diff/drawing.h"

namespace flatlens {
namespace {

constexpr std::ptrdiff_t shortestStretch = 3;
constexpr size_t mostPortsAllShown = 8;

std::set<OperatorId> withNeighbours(const Subgraph& graph, const std::set<OperatorId>& marked) {
  const Connections connections(graph);
  std::set<OperatorId> operators = marked;
  for (const OperatorId id : marked) {
    for (const TensorId input : graph.operators[id].inputs) operators.insert(connections.producer(input));
    for (const TensorId output : graph.operators[id].outputs)
      for (const OperatorId reader : connections.consumers(output)) operators.insert(reader);
  }
  return operators;
}

void hidePorts(Subgraph& graph, const std::set<OperatorId>& shown, std::set<TensorId> kept) {
  for (const OperatorId id : shown)
    if (const Operator* op = graph.operators.find(id)) {
      kept.insert(op->inputs.begin(), op->inputs.end());
      kept.insert(op->outputs.begin(), op->outputs.end());
    }
  for (std::vector<TensorId>* ports : {&graph.inputs, &graph.outputs}) {
    if (ports->size() <= mostPortsAllShown) continue;
    kept.insert(ports->front());
    std::erase_if(*ports, [&](TensorId id) { return !kept.contains(id); });
  }
}

/// Gives each stretch what its members read from outside and write for it. One edge joins two stretches.
void wireStretches(const Model& model, Subgraph& graph, const Connections& before,
                   const std::map<OperatorId, std::vector<OperatorId>>& stretches) {
  std::map<OperatorId, OperatorId> stretchOf;
  for (const auto& [stretch, members] : stretches)
    for (const OperatorId member : members) stretchOf[member] = stretch;
  const auto sourceStretch = [&](TensorId id) {
    const auto found = stretchOf.find(before.producer(id));
    return found != stretchOf.end() ? found->second : OperatorId();
  };
  const std::set<TensorId> inputs(graph.inputs.begin(), graph.inputs.end());
  for (const auto& [stretch, members] : stretches) {
    std::set<std::pair<OperatorId, TensorId>> joined{{stretch, TensorId()}};
    for (const OperatorId member : members)
      for (const TensorId id : graph.operators[member].inputs) {
        const bool travels = before.producer(id) ? !model.isConstant(graph.tensors[id]) : inputs.contains(id);
        const OperatorId source = sourceStretch(id);
        if (travels && joined.emplace(source, source ? TensorId() : id).second)
          graph.operators.edit(stretch).inputs.push_back(id);
      }
  }
  std::set<TensorId> read(graph.outputs.begin(), graph.outputs.end());
  for (const OperatorId id : graph.order)
    read.insert(graph.operators[id].inputs.begin(), graph.operators[id].inputs.end());
  for (const TensorId id : read)
    if (const OperatorId source = sourceStretch(id)) graph.operators.edit(source).outputs.push_back(id);
}

}  // namespace

std::map<OperatorId, std::vector<OperatorId>> collapseStretches(const Model& model, Subgraph& graph,
                                                                const std::set<OperatorId>& marked,
                                                                const std::set<OperatorId>& kept,
                                                                const std::set<TensorId>& keptPorts) {
  const Connections connections(graph);
  std::set<OperatorId> shown = withNeighbours(graph, marked);
  shown.insert(kept.begin(), kept.end());

  // Neighbours in the order of execution can be joined without making a cycle.
  std::map<OperatorId, std::vector<OperatorId>> stretches;
  const std::vector<OperatorId> order = std::exchange(graph.order, {});
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::find_if(first, order.end(), [&](OperatorId id) { return shown.contains(id); });
    if (end - first < shortestStretch) {
      shown.insert(*first);
      graph.order.push_back(*first++);
      continue;
    }
    const OperatorCode code{.builtin = drawnOnlyCode, .type = fmt::format("{} unchanged operators", end - first)};
    graph.order.push_back(graph.operators.add({.code = std::make_shared<const OperatorCode>(code)}));
    stretches[graph.order.back()].assign(first, end);
    first = end;
  }
  hidePorts(graph, shown, keptPorts);
  wireStretches(model, graph, connections, stretches);
  for (const auto& [stretch, members] : stretches)
    for (const OperatorId member : members) graph.operators.remove(member);
  return stretches;
}

}  // namespace flatlens
